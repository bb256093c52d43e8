-- What went wrong, by kind: wrong answers, timeouts, outages, refusals and blocked proposals.
WITH failed AS (
    SELECT run_id, 'trial' AS level, outcome AS kind, scored, id AS trial, detail AS why
    FROM trials WHERE outcome <> 'passed' AND (scored OR outcome <> 'failed')
    UNION ALL BY NAME
    SELECT
        run_id, 'attempt' AS level, outcome AS kind, trial_id AS trial, reason AS why,
        CASE outcome WHEN 'refused' THEN stage END AS stage
    FROM attempts WHERE design IS NOT NULL AND outcome <> 'valid'
    UNION ALL BY NAME
    SELECT run_id, 'proposal' AS level, 'blocked' AS kind, trial, blocked AS why
    FROM proposals WHERE blocked IS NOT NULL
)
SELECT run_id, level, kind, stage, scored, count(*) AS count, arg_max(why, trial) AS latest_reason
FROM failed
GROUP BY run_id, level, kind, stage, scored
ORDER BY run_id, level DESC, count DESC, kind, stage
