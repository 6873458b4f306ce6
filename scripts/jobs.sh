# Sourced by the other scripts: runs commands side by side, and keeps their output apart.

job_names=() job_ids=() job_logs=()

# Starts the command that follows the name $1.
start_job() {
    local log
    log=$(mktemp)
    echo "Started: $1" >&2
    # A background job would otherwise ignore Ctrl-C.
    (trap - INT; "${@:2}") >"$log" 2>&1 &
    job_ids[${#job_names[@]}]=$!
    job_names+=("$1") job_logs+=("$log")
}

# Waits for every job and prints its output, that of the failures last. Fails if one did.
finish_jobs() {
    local job failed=()
    for job in "${!job_ids[@]}"; do
        if wait "${job_ids[job]}"; then show_job "$job" passed; else failed+=("$job"); fi
    done
    for job in "${failed[@]}"; do show_job "$job" FAILED; done
    for job in "${failed[@]}"; do echo "FAILED: ${job_names[job]}" >&2; done
    [ ${#failed[@]} = 0 ]
}

show_job() {
    echo "== ${job_names[$1]}: $2"
    cat "${job_logs[$1]}"
    rm "${job_logs[$1]}"
    unset "job_ids[$1]"
}

# A script that stops early leaves nothing running.
trap 'finish_jobs || exit 1' EXIT
