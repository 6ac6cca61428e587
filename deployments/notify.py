"""Have Prefect post `{"text": ...}` to WEBHOOK_URL when a pivotmt run fails or a score drops.

Run it once against the server in PREFECT_API_URL; running it again replaces the address. The body
is in the form that Slack's and Mattermost's incoming webhooks take.
"""

import contextlib
import os
import sys
from datetime import timedelta

from prefect.automations import Automation, EventTrigger, Posture, SendNotification
from prefect.blocks.notifications import CustomWebhookNotificationBlock

from pivotmt.flows.tracking.server import configured_url, logged_in

NAME = "pivotmt-alerts"

# Under `secrets`, the address is hidden in the UI.
webhook = CustomWebhookNotificationBlock(
    name=NAME,
    url="{{url}}",
    secrets={"url": os.environ["WEBHOOK_URL"]},
    json_data={"text": "{{body}}"},
)
trigger = EventTrigger(
    expect={"prefect.flow-run.Failed", "prefect.flow-run.Crashed", "pivotmt.regression"},
    match_related={"prefect.resource.role": "flow", "prefect.resource.name": "pivotmt-*"},
    posture=Posture.Reactive,
    threshold=1,
    within=timedelta(0),
)
with logged_in(configured_url() or sys.exit("Set PREFECT_API_URL to the server's address.")):
    action = SendNotification(
        block_document_id=webhook.save(NAME, overwrite=True),
        body="{{ event.event }}: {{ flow_run.name }}. {{ flow_run.state.message or '' }} "
        "{{ flow_run|ui_url }}",
    )
    with contextlib.suppress(ValueError):  # There is none yet.
        Automation.read(name=NAME).delete()
    Automation(name=NAME, trigger=trigger, actions=[action]).create()
    print(f"Created the automation {NAME}.")
