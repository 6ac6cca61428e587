# For a Prefect work pool, whose workers have pivotmt installed. See docs/scheduling.md.
# PIVOTMT_HOME is the folder, as the workers see it, that holds schedules.toml and inbox/.
name: pivotmt

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: "{{ $PIVOTMT_HOME }}"

definitions:
  work_pool: &work_pool
    name: pivotmt
    job_variables:
      env:
        DO_NOT_TRACK: "1"
  one_at_a_time: &one_at_a_time
    limit: 1
    collision_strategy: ENQUEUE

deployments:
  - name: inbox
    entrypoint: pivotmt.flows.deployable.translate
    work_pool: *work_pool
    concurrency_limit: *one_at_a_time
    schedules:
      - interval: 300
    parameters:
      config: schedules.toml
      input: inbox
      out: outbox
      source: de
      target: fr

  - name: nightly-evaluation
    entrypoint: pivotmt.flows.deployable.evaluate
    work_pool: *work_pool
    concurrency_limit: *one_at_a_time
    schedules:
      - cron: "0 3 * * *"
        timezone: Europe/Berlin
    parameters:
      config: schedules.toml
      experiment: nightly
      corpus: flores200:devtest
      directions: ["de:fr"]
      strategies: [direct, "pivot:en", maxens]
      fail_on_regression: true
      out: reports/nightly.html
      limit: 200

  - name: weekly-pivots
    entrypoint: pivotmt.flows.deployable.select
    work_pool: *work_pool
    concurrency_limit: *one_at_a_time
    schedules:
      - cron: "0 4 * * 0"
        timezone: Europe/Berlin
    parameters:
      config: schedules.toml
      source: de
      target: fr
      corpus: flores200:dev
