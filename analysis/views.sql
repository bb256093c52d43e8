-- The views over `journal`, which has one row for each line of each run's journal.jsonl.
-- docs/queries.md describes every column.

-- The half-width of a 95% interval, in standard errors: Student's t, by its series past df = 2.
CREATE MACRO t95(df) AS CASE
    WHEN df = 1 THEN 12.706
    WHEN df = 2 THEN 4.303
    WHEN df > 2 THEN 1.96 + (2.372 + (2.823 + (2.556 + 1.59 / df) / df) / df) / df
END;

CREATE MACRO share_bounds(centre, variance, lowest) AS
    [greatest(lowest, centre - 1.96 * sqrt(variance)), least(1, centre + 1.96 * sqrt(variance))];

CREATE VIEW tasks AS
SELECT run_id, unnest(tasks, max_depth := 2) FROM journal WHERE kind = 'run';

CREATE VIEW objectives AS
SELECT run_id, unnest(objectives, max_depth := 2), generate_subscripts(objectives, 1) AS rank
FROM journal WHERE kind = 'run';

CREATE VIEW trials AS
SELECT
    run_id, id::BIGINT AS id, genome_id, task_id, seed, purpose, outcome,
    outcome IN ('passed', 'failed', 'timeout', 'malformed') AND purpose <> 'improve' AS scored,
    outcome = 'passed' AND scored AS solved,
    metrics, detail, cost_usd, spent_cpu_s, elapsed_s
FROM journal WHERE kind = 'trial';

CREATE VIEW attempts AS
SELECT
    run_id, id::BIGINT AS trial_id, generate_subscripts(attempts, 1) - 1 AS index,
    genome_id, task_id, purpose, unnest(attempts, max_depth := 2)
FROM journal WHERE kind = 'trial';

CREATE VIEW genomes AS
SELECT run_id, id, genome, parents, emitter, trigger, rationale, cell, trial, cost_usd
FROM journal WHERE kind = 'genome';

CREATE VIEW proposals AS
SELECT run_id, trial, parents, trigger, rationale, edits, genome_id, blocked, cost_usd, transcript
FROM journal WHERE kind = 'proposal';

CREATE VIEW elites AS
WITH latest AS (
    SELECT run_id, arg_max(elites, line) AS elites
    FROM journal WHERE kind = 'archive' GROUP BY run_id
)
SELECT run_id, unnest(elites, max_depth := 2) FROM latest;

CREATE VIEW coverage AS
SELECT run_id, trial, len(elites) AS elites, coverage, hypervolume, qd_score
FROM journal WHERE kind = 'archive';

CREATE VIEW decisions AS
SELECT
    run_id, trial, subject, challenger, champion, verdict, objective, reason,
    (evidence ->> 'pairs')::BIGINT AS pairs,
    from_json(
        evidence -> 'gains', '"MAP(VARCHAR, STRUCT(mean DOUBLE, low DOUBLE, high DOUBLE))"'
    ) AS gains,
    evidence, line
FROM journal WHERE kind = 'decision';

CREATE VIEW runs AS
WITH gathered AS (
    SELECT
        run_id,
        any_value(parse_dirpath(filename)) AS folder,
        any_value(created) AS created,
        arg_max(config, line) AS config,
        any_value(tools) AS tools,
        any_value(descriptors) AS descriptors,
        any_value(inert_genes) AS inert_genes,
        any_value(seed_genome_id) AS seed_genome_id,
        arg_max(challenger, line) FILTER (subject = 'genome' AND verdict = 'promoted') AS promoted,
        count(*) FILTER (verdict = 'promoted') AS promotions,
        count(*) FILTER (kind = 'trial') AS trials,
        coalesce(sum(cost_usd) FILTER (kind IN ('trial', 'proposal')), 0) AS cost_usd,
        coalesce(sum(spent_cpu_s), 0) AS spent_cpu_s,
        coalesce(max(elapsed_s), 0) AS elapsed_s,
        arg_max(limits, line) AS limits,
        arg_max_null(CASE kind WHEN 'end' THEN reason END, line) AS ended
    FROM journal WHERE kind IS NOT NULL GROUP BY run_id
)
SELECT
    run_id, folder, created,
    config ->> 'experiment' AS experiment,
    CASE WHEN experiment IS DISTINCT FROM 'optimize' THEN config ->> '$.search.name' END AS search,
    try_cast(config ->> 'seed' AS BIGINT) AS seed,
    coalesce((config -> 'overrides')::VARCHAR[], []) AS overrides,
    seed_genome_id, coalesce(promoted, seed_genome_id) AS champion_id, promotions,
    trials, cost_usd, spent_cpu_s, elapsed_s,
    ended, limits, descriptors, inert_genes, tools, config
FROM gathered;

CREATE VIEW evaluated AS
SELECT run_id, unnest(policies, max_depth := 2), generate_subscripts(policies, 1) AS place
FROM journal WHERE kind = 'run';

CREATE VIEW policies AS
WITH router AS (
    SELECT run_id, arg_max(CASE WHEN len(members) > 1 THEN choices ELSE MAP {} END, line) AS choices
    FROM journal WHERE kind = 'router' GROUP BY run_id
)
SELECT
    run_id, unnest(['seed', 'champion', 'routed']) AS policy, tasks.id AS task_id, split,
    unnest([seed_genome_id, champion_id, coalesce(choices[tasks.id], champion_id)]) AS genome_id
FROM tasks JOIN runs USING (run_id) LEFT JOIN router USING (run_id)
WHERE search IS DISTINCT FROM 'evaluate'
UNION ALL
SELECT run_id, policy, task_id, split, genome_id
FROM evaluated JOIN (SELECT run_id, id AS task_id, split FROM tasks) USING (run_id, task_id);

-- Search trials flatter a genome that was picked for doing well in them, so they count only on a
-- task where it has no others. Nobody picked the seed, so its own are as good as fresh.
CREATE VIEW policy_trials AS
SELECT policy, split, trials.*, purpose <> 'search' OR genome_id = seed_genome_id AS fresh
FROM policies JOIN trials USING (run_id, task_id, genome_id) JOIN runs USING (run_id)
WHERE scored
QUALIFY purpose <> 'search'
    OR bool_and(purpose = 'search') OVER (PARTITION BY run_id, policy, task_id);

CREATE VIEW settings AS
WITH chosen AS (
    SELECT run_id, seed, [
        word FOR word IN list_sort(overrides)
        IF NOT regexp_matches(word, '^[+~]*(seed|workers|calls|run_dir|cache_dir|executor|hydra)[=./]')
    ] AS words
    FROM runs
), shared AS (
    SELECT list_reduce(list(words), lambda a, b: list_intersect(a, b)) AS shared_words FROM chosen
)
SELECT run_id, seed, coalesce(
    nullif(array_to_string([word FOR word IN words IF word NOT IN shared_words], ' '), ''),
    'defaults'
) AS setting
FROM chosen, shared;
