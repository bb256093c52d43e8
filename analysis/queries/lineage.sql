-- Every genome with its parents, trigger, rationale, change from its first parent, and verdict.
WITH genes AS (
    SELECT run_id, id, genome::MAP(VARCHAR, JSON) AS genes FROM genomes
), verdicts AS (
    SELECT run_id, challenger AS id, arg_max({verdict: verdict, reason: reason}, line) AS latest
    FROM decisions WHERE subject = 'genome' GROUP BY ALL
), tried AS (
    SELECT run_id, genome_id AS id, count(*) AS trials, count(*) FILTER (solved) AS solved
    FROM trials WHERE scored GROUP BY ALL
)
SELECT
    genomes.run_id, genomes.id, trial, parents, emitter, trigger, rationale,
    [
        {gene: gene.key, before: parent.genes[gene.key], after: gene.value}
        FOR gene IN map_entries(child.genes)
        IF len(parents) > 0 AND gene.value IS DISTINCT FROM parent.genes[gene.key]
    ] AS changes,
    coalesce(trials, 0) AS trials, coalesce(solved, 0) AS solved,
    latest.verdict, latest.reason
FROM genomes
JOIN genes AS child USING (run_id, id)
LEFT JOIN verdicts USING (run_id, id)
LEFT JOIN tried USING (run_id, id)
LEFT JOIN genes AS parent ON parent.run_id = genomes.run_id AND parent.id = parents[1]
ORDER BY genomes.run_id, trial, len(parents) > 0, genomes.id
