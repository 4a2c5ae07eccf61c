#!/bin/sh
# Runs Postgres for as long as the cluster has users. See watchdog.rs for the other half.
#
# Arguments: the socket folder, a folder to remove at the end (or ""), Postgres's command line.
# It starts in Postgres's data folder. stdin is the pipe that every user holds open, stdout is
# the running lock, and stderr is the log.

socket_folder=$1
throwaway=$2
shift 2

# Whatever else the first user had inherited must not stay open after it has gone.
exec 3>&- 4>&- 5>&- 6>&- 7>&- 8>&- 9>&-

# By pid, because pg_ctl cannot stop a Postgres whose data folder has been deleted.
stop_postgres() {
    signal=INT
    [ -z "$throwaway" ] || signal=QUIT
    while [ -n "$postgres" ] && kill -s "$signal" "$postgres" 2>/dev/null; do
        sleep 0.05
    done
}

keep_postgres_running() {
    postgres=
    trap 'stop_postgres; exit' TERM
    # A relative path, so that a new cluster made in place of a deleted one is left alone.
    while [ -f PG_VERSION ]; do
        "$@" &
        postgres=$!
        wait "$postgres"
        postgres=
        echo >>"$socket_folder/exits"
        sleep 1
    done
}

# A read meets the end of the pipe only when no process has it open.
wait_for_last_user() {
    while :; do
        while read -r _; do :; done
        # The next command of a script finds the cluster still up.
        sleep 1
        # A user writes a line and then looks for this mark. We make the mark and then look for
        # a line. So at least one of us sees the other.
        true >"$socket_folder/closing"
        read -r _ || return
        rm -f "$socket_folder/closing"
    done
}

finish() {
    true >"$socket_folder/closing"
    kill "$keeper" 2>/dev/null
    wait "$keeper"
    rm -rf "$socket_folder/users" "$socket_folder"
    [ -z "$throwaway" ] || rm -rf "$throwaway"
}

keep_postgres_running "$@" </dev/null &
keeper=$!
trap 'finish; exit' HUP INT TERM
wait_for_last_user
finish
