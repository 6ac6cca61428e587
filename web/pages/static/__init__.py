"""The pages' HTML, CSS and JavaScript, which are served as they stand."""
