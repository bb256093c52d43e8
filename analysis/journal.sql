-- Every kind of row in one table. Without `hive_partitioning = false`, a sweep's folder named
-- `seed=1` would replace the column of that name.
SELECT * EXCLUDE ($attempts), $attempts AS attempts FROM read_json(
    $paths,
    format = 'newline_delimited', ignore_errors = true, filename = true, hive_partitioning = false,
    maximum_object_size = $row_bytes,
    columns = {
        kind: 'VARCHAR', run_id: 'VARCHAR', id: 'VARCHAR', trial: 'BIGINT', cost_usd: 'DOUBLE',
        -- run, limits
        format: 'INTEGER', created: 'VARCHAR', config: 'JSON', tools: 'MAP(VARCHAR, VARCHAR)',
        tasks: 'STRUCT(id VARCHAR, split VARCHAR, features MAP(VARCHAR, DOUBLE))[]',
        objectives: 'STRUCT(name VARCHAR, maximize BOOLEAN)[]',
        descriptors: 'STRUCT(name VARCHAR, labels VARCHAR[])[]',
        inert_genes: 'VARCHAR[]', seed_genome_id: 'VARCHAR', limits: 'MAP(VARCHAR, DOUBLE)',
        policies: 'STRUCT(policy VARCHAR, task_id VARCHAR, genome_id VARCHAR)[]',
        -- genome, proposal
        genome: 'JSON', parents: 'VARCHAR[]', emitter: 'VARCHAR', trigger: 'VARCHAR',
        rationale: 'VARCHAR', cell: 'INTEGER[]', edits: 'JSON', blocked: 'VARCHAR',
        transcript: 'VARCHAR',
        -- trial
        genome_id: 'VARCHAR', task_id: 'VARCHAR', seed: 'BIGINT', purpose: 'VARCHAR',
        outcome: 'VARCHAR', metrics: 'MAP(VARCHAR, DOUBLE)', detail: 'VARCHAR',
        spent_cpu_s: 'DOUBLE', elapsed_s: 'DOUBLE',
        $attempts: 'STRUCT($attempt)[]',
        -- archive
        elites: 'STRUCT(
            genome_id VARCHAR, cell INTEGER[], trials BIGINT,
            estimates MAP(VARCHAR, STRUCT(mean DOUBLE, low DOUBLE, high DOUBLE))
        )[]',
        coverage: 'DOUBLE', hypervolume: 'DOUBLE', qd_score: 'DOUBLE',
        -- decision, router, end
        subject: 'VARCHAR', challenger: 'VARCHAR', champion: 'VARCHAR', verdict: 'VARCHAR',
        objective: 'VARCHAR', evidence: 'JSON', reason: 'VARCHAR',
        members: 'VARCHAR[]', choices: 'MAP(VARCHAR, VARCHAR)'
    }
)
