-- Attempts as their suite wrote them. Apart from journal.sql, since keeping them as JSON would
-- slow every query. A filter on `trial_id` is applied to every row, and a genome's id is no number.
SELECT
    run_id, try_cast(id AS BIGINT) AS trial_id, generate_subscripts(attempts, 1) - 1 AS index,
    unnest(attempts) AS fields
FROM read_json(
    $paths,
    format = 'newline_delimited', ignore_errors = true, hive_partitioning = false,
    maximum_object_size = $row_bytes,
    columns = {run_id: 'VARCHAR', id: 'VARCHAR', attempts: 'JSON[]'}
)
