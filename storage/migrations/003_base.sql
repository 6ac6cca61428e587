-- A search's length cap used to be fixed, and cut off sound translations too. Those rows stay,
-- under a key that no look-up asks for.
UPDATE translations SET key = key || 'cut'::BLOB
WHERE json_contains(output -> 'flags', '"truncated"') AND NOT json_exists(output, 'given_room')
AND recipe IN (SELECT id FROM recipes WHERE json_exists(recipe, 'beam'));
UPDATE ensembles SET key = key || 'cut'::BLOB
WHERE json_contains(output -> 'flags', '"truncated"') AND NOT json_exists(output, 'given_room')
AND recipe IN (SELECT id FROM recipes WHERE json_exists(recipe, 'beam'));

-- An LLM's reply that was cut off says under which limit.
UPDATE merges
SET output = json_merge_patch(output, {'reply_tokens': recipes.recipe -> 'reply_tokens'})
FROM recipes WHERE recipes.id = merges.recipe AND (recipes.recipe ->> 'method') = 'llm'
AND (output ->> 'finish_reason') = 'length' AND NOT json_exists(output, 'reply_tokens');
UPDATE translations
SET output = json_merge_patch(output, {'reply_tokens': recipes.recipe -> 'reply_tokens'})
FROM recipes WHERE recipes.id = translations.recipe AND (recipes.recipe ->> 'method') = 'served'
AND (output ->> 'finish_reason') = 'length' AND NOT json_exists(output, 'reply_tokens');

-- A served model's recipe holds its name, and no longer a made-up fingerprint. Its replies move to
-- their new keys. `digest` is the function of core/recipes.py.
CREATE TEMP TABLE served AS SELECT id, replace(
    replace(recipe, '{"weights":{"fingerprint":', ''),
    '@' || substr(recipe -> 'url', 2) || '}}', '"'
) AS text FROM recipes WHERE (recipe ->> 'method') = 'served';
CREATE TEMP TABLE moved AS
SELECT key AS old_key, digest(text || input) AS new_key, digest(text) AS new_recipe
FROM translations JOIN served ON served.id = recipe;
UPDATE translations SET key = new_key, recipe = new_recipe FROM moved WHERE key = old_key;
UPDATE run_rows SET key = new_key FROM moved WHERE key = old_key;
UPDATE recipes SET id = digest(text), recipe = text FROM served WHERE served.id = recipes.id;
DROP TABLE moved;
DROP TABLE served;

CREATE OR REPLACE VIEW hops AS
SELECT
    input ->> '$.views[0][0]' AS source_language,
    input ->> '$.views[0][1]' AS source,
    input ->> '$.target' AS target_language,
    output ->> '$.text' AS translation,
    (output ->> '$.score')::DOUBLE AS score,
    coalesce(
        recipes.recipe ->> '$.model.weights.fingerprint',
        (recipes.recipe ->> '$.model') || '@' || (recipes.recipe ->> '$.url')
    ) AS model,
    recipes.recipe AS recipe,
    run, created_at
FROM translations JOIN recipes ON recipes.id = translations.recipe;

-- A card that does not say which marks its model lacks gets those that its family was assumed to
-- lack, so that the model is given the same text as before, and its hops are found again.
UPDATE model_cards SET card = replace(
    regexp_replace(
        regexp_replace(card, '("parameters":\d+)\}', '\1,"unknown_marks":null}', 'g'),
        '("family":"(?:nllb|m2m100|small100|marian)"[^{}]*"unknown_marks":)null',
        '\1"\\u201e\\u201c\\u201d\\u201f\\u00ab\\u00bb\\u300a\\u300b\\u3008\\u3009\\u300c\\u300d\\u300e\\u300f\\u201a\\u2018\\u2019\\u201b\\u2039\\u203a\\u00b4\\u0060\\u2013\\u2011\\u2014\\u2026\\u200b"',
        'g'
    ),
    '"unknown_marks":null', '"unknown_marks":"\u200b"'
);

-- Every evaluated system has options, if only empty ones.
UPDATE evaluation_systems SET record = json_merge_patch(record, '{"options": {}}')
WHERE (record ->> 'options') IS NULL;

-- A segment's file has a column of its own. A folder's run kept it in `system`.
ALTER TABLE run_outputs ADD COLUMN file VARCHAR;
UPDATE run_outputs SET
    file = if(contains(name, '/ '), system, parse_filename(settings ->> 'input')),
    system = if(contains(name, '/ '), coalesce(settings ->> 'strategy', 'auto'), system)
FROM runs WHERE runs.id = run AND command IN ('translate', 'combine');

CREATE OR REPLACE VIEW segments AS
SELECT
    run, system, direction, position + 1 AS segment, source, translation, reference,
    json_extract_string(details, '$.flags[*]') AS flags,
    (details ->> '$.confidence')::DOUBLE AS confidence,
    file
FROM run_outputs;

CREATE OR REPLACE VIEW candidates AS
WITH sentences AS (
    SELECT
        run, system, direction, position + 1 AS segment, file,
        unnest(items) AS item, generate_subscripts(items, 1) AS sentence
    FROM (SELECT *, json_extract(details, '$.sentences[*]') AS items FROM run_outputs)
)
SELECT
    run, system, direction, segment, sentence,
    item ->> '$.source' AS source,
    candidate ->> '$.path' AS path,
    candidate ->> '$.via' AS via,
    candidate ->> '$.text' AS text,
    (candidate ->> '$.score')::DOUBLE AS score,
    json_extract_string(candidate, '$.flags[*]') AS flags,
    (candidate ->> '$.path') = (item ->> '$.chosen') AS chosen,
    file
FROM (SELECT *, unnest(json_extract(item, '$.candidates[*]')) AS candidate FROM sentences);

-- An output that was recorded in format 1 gets its direction and slots from the last run that
-- wrote it. The hashes are those of `pack_slots`.
UPDATE written_files SET direction = made.direction, slots = made.slots
FROM (
    SELECT path, any_value(direction) AS direction, from_hex(string_agg(
        left(md5(source), 16) || left(md5(regexp_replace(text, '[ \t\r\n]+', ' ', 'g')), 16),
        '' ORDER BY position
    ) FILTER (text <> '')) AS slots
    FROM (
        SELECT
            path, direction, position, source,
            regexp_replace(translation, '^[\s\pZ]+|[\s\pZ]+$', '', 'g') AS text
        FROM (SELECT DISTINCT path FROM written_files WHERE direction IS NULL)
        JOIN run_outputs ON parse_filename(path) = parse_filename(file)
        JOIN runs ON runs.id = run
        WHERE ends_with(
            replace(path, '\', '/'), '/' || parse_filename(settings ->> 'out') || '/' || file
        )
        QUALIFY started_at = max(started_at) OVER (PARTITION BY path)
    ) GROUP BY path
) AS made
WHERE made.path = written_files.path AND written_files.direction IS NULL;
