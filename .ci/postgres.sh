# shellcheck shell=bash
# Source this to start a throw-away PostgreSQL on loopback and export MINRISK_TEST_POSTGRES.
# It takes the shell's EXIT trap, to stop the server. A script with a trap of its own calls stop_postgres there.

as_postgres() {
    if [ "$(id -u)" = 0 ]; then (cd / && runuser -u postgres -- "$@"); else "$@"; fi
}

stop_postgres() {
    as_postgres "$postgres_bin/pg_ctl" -D "$postgres_folder/data" -m immediate -s stop || true
    rm -rf "$postgres_folder"
}

start_postgres() {
    local port as_root=()
    if ! compgen -G "/usr/lib/postgresql/*/bin/initdb" >/dev/null; then
        [ "$(id -u)" = 0 ] || as_root=(sudo)
        "${as_root[@]}" apt-get update -qq || return
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq postgresql || return
    fi
    postgres_bin=$(dirname "$(compgen -G "/usr/lib/postgresql/*/bin/initdb" | sort -V | tail -n 1)")
    postgres_folder=$(mktemp -d /tmp/minrisk-postgres.XXXXXX) || return
    trap stop_postgres EXIT
    # The tests connect as a superuser, so other users of the machine must not be able to.
    python3 -c 'import secrets; print(secrets.token_hex(16))' >"$postgres_folder/password"
    [ "$(id -u)" != 0 ] || chown -R postgres "$postgres_folder"
    port=$(python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
    as_postgres "$postgres_bin/initdb" -D "$postgres_folder/data" -U minrisk -E UTF8 --locale C.UTF-8 \
        -A scram-sha-256 --pwfile "$postgres_folder/password" --no-sync >/dev/null || return
    as_postgres "$postgres_bin/pg_ctl" -D "$postgres_folder/data" -l "$postgres_folder/log" -s -w start \
        -o "-h 127.0.0.1 -p $port -k $postgres_folder -c fsync=off" || return
    MINRISK_TEST_POSTGRES="postgresql://minrisk:$(cat "$postgres_folder/password")@127.0.0.1:$port/postgres"
    export MINRISK_TEST_POSTGRES
}

start_postgres
