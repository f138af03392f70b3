#!/usr/bin/env bash
# Each run builds a whole release beside the running one, and then moves the link /opt/enose.
set -euo pipefail
umask 022
export PATH="$PATH:/usr/sbin:/sbin"

readonly LINK=/opt/enose
readonly RELEASES=/opt/enose-releases
readonly COMMAND=/usr/local/bin/enose
readonly UNITS=/usr/local/lib/systemd/system
readonly RULE=/etc/udev/rules.d/70-enose.rules
readonly CONFIG=/etc/enose/enose.yaml
readonly DATA=/var/lib/enose
readonly CACHE=/var/cache/enose
readonly WEB_CACHE=/var/cache/enose-web
readonly EVENTS=enose-events.service
readonly CLIENTS=("$EVENTS" enose-web.service enose-mqtt.service enose-record.service
    enose-feed.service enose-sampler.service)
readonly NEEDED_MB=1000
readonly BAD_CONFIG=78

python=/usr/bin/python3
pip_options=()
source_folder=''
release=''
previous=''
switched=false
was_running=false

usage() {
    cat <<END
usage: sudo deploy/install.sh [--wheels FOLDER] [--python PATH]
       sudo deploy/install.sh --uninstall | --purge

Install enose as a service, or upgrade it. The configuration, logs and models are kept.

  --wheels FOLDER  take every dependency from this folder, with no network
  --python PATH    build on this Python (default: $python)
  --uninstall      remove the program, and keep /etc/enose and $DATA
  --purge          remove those too: the configuration, every log and every model
END
}

say() { printf '%s\n' "$@" >&2; }

fail() {
    say "install.sh: $*"
    exit 1
}

# setpriv, unlike su and runuser, needs no PAM session.
as_service() {
    setpriv --reuid enose --regid enose --init-groups --reset-env env NUMBA_CACHE_DIR=$CACHE "$@"
}

take_control() {
    [[ $EUID == 0 ]] || fail "this needs root. Run it with sudo."
    [[ -d /run/systemd/system ]] ||
        fail "systemd is not running here. For the commands alone: pip install \".[all]\""
    [[ -L $LINK || ! -e $LINK ]] || fail "$LINK was not made by this installer. Move it away."
    exec 9>/run/enose-install.lock
    flock --nonblock 9 || fail "another install.sh is running. Wait for it to end."
    cd /
}

check_machine() {
    [[ ! -e $COMMAND || $(readlink $COMMAND) == "$LINK/bin/enose" ]] ||
        fail "$COMMAND was not made by this installer. Move it away."
    # Not uname: a Pi runs the 32-bit OS on a 64-bit kernel.
    [[ $(getconf LONG_BIT) == 64 ]] ||
        fail "this OS is 32-bit, and numba, which compiles enose's kernel, is published only for" \
            "64-bit. Write Raspberry Pi OS (64-bit) to the card; it needs a Pi 3, Zero 2 or later."
    [[ -f $source_folder/pyproject.toml ]] || fail "to install, run deploy/install.sh in a clone."
    "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null ||
        fail "$python is not Python 3.11 or later. Use bookworm or later, or give --python."
    "$python" -c 'import ensurepip' 2>/dev/null ||
        fail "Python cannot make a virtual environment. Run: sudo apt install python3-venv"
}

check_space() {
    local free_mb
    free_mb=$(df --output=avail --block-size=1M $RELEASES | tail -n 1)
    ((free_mb >= NEEDED_MB)) ||
        fail "$RELEASES has ${free_mb// /} MB free. Make room for $NEEDED_MB MB."
}

remove_releases_but() {
    local folder
    for folder in "$RELEASES"/*; do
        [[ $folder -ef $1 ]] || rm -rf -- "$folder"
    done
}

build_release() {
    say "Installing enose and its dependencies. On a Pi this takes some minutes."
    local scratch=$release/scratch marker
    # setuptools writes into the folder that it builds, and root must leave nothing in the clone.
    mkdir -p "$scratch/source" "$release/share"
    cp "$source_folder"/{pyproject.toml,README.md,LICENSE,py.typed,__*__.py} "$scratch/source"
    for marker in "$source_folder"/*/__init__.py; do
        cp -r "${marker%/*}" "$scratch/source"
    done
    "$python" -m venv "$release"
    # /tmp may be in memory, of which a Pi can have too little for llvmlite.
    TMPDIR=$scratch "$release/bin/pip" install --quiet --disable-pip-version-check --no-cache-dir \
        --only-binary :all: "${pip_options[@]}" "$scratch/source[all]" ||
        fail "pip failed, as shown above. With no network, give --wheels."
    rm -rf "$scratch"
    cp -r "$source_folder"/systemd "$release/share"
    cp -r "$source_folder"/deploy/{examples,sampler,70-enose.rules,install.sh,preflight.py} \
        "$release/share"
    chmod -R u=rwX,go=rX "$release"
}

make_users_and_folders() {
    # No home: numba would fall back on a cache there, and the group may write to $DATA.
    systemd-sysusers - <<END
g dialout -
g i2c -
g gpio -
g enose -
u enose - "enose daemon" /nonexistent
u enose-web -:enose "enose page" /nonexistent
END
    local folder
    for folder in $DATA $DATA/{logs,events,web}; do
        # The default ACL lets the group read what a member writes, whatever that member's umask.
        [[ -e $folder || -L $folder ]] || systemd-tmpfiles --create - <<END
d $folder 2770 enose enose
a $folder - - - - default:group::rwx
END
    done
    install -d -m 700 -o enose -g enose $CACHE
    if [[ ! -e $CONFIG && ! -L $CONFIG ]]; then
        install -D -m 644 "$release/share/examples/enose.yaml" $CONFIG
    fi
}

check_release() {
    say "Compiling the kernels."
    # For every user, so that no first lesson has to compile beside the whole station.
    env -i NUMBA_CACHE_DIR="$release/share/enose-kernels" \
        "$release/bin/python" "$release/share/preflight.py" ||
        fail "the new release does not run, as shown above."
    local status=0
    as_service "$release/bin/python" "$release/share/preflight.py" $CONFIG || status=$?
    if ((status == BAD_CONFIG)); then
        ! $was_running || fail "the service would not survive a restart. Mend the above first."
    elif ((status)); then
        fail "the new release does not run, as shown above."
    fi
}

# People add their own board to the rule. udev reads only names that end in .rules.
keep_edited_rule() {
    [[ ! -f $RULE ]] || cmp --silent $RULE $LINK/share/70-enose.rules ||
        { mv --backup=numbered $RULE $RULE.edited && say "Your edited rule is now $RULE.edited."; }
}

switch_to() {
    rm -f "${CLIENTS[@]/#/$UNITS/}"  # an earlier release has fewer
    keep_edited_rule
    install -D -m 644 -t $UNITS "$1"/share/systemd/*.service
    install -D -m 644 "$1/share/70-enose.rules" $RULE
    mkdir -p "${COMMAND%/*}"
    ln -sfn $LINK/bin/enose $COMMAND
    ln -sfn "$1" $LINK.new
    sync --file-system "$1"  # or a power cut could leave a link to empty files
    mv -T $LINK.new $LINK
    systemctl daemon-reload
    # A container has no udev.
    if udevadm control --reload 2>/dev/null; then
        udevadm trigger --settle --subsystem-match=i2c-dev --subsystem-match=tty \
            --subsystem-match=gpio
    fi
}

restart_and_watch() {
    systemctl restart enose.service || return 1
    local run
    run=$(systemctl show --value -p InvocationID enose.service)
    sleep 3  # the daemon opens its devices after it has reported ready
    systemctl is-active --quiet enose.service &&
        [[ $run == $(systemctl show --value -p InvocationID enose.service) ]]
}

start_service() {
    say "Starting the service."
    restart_and_watch && return
    journalctl --unit enose.service --lines 15 --no-pager --output cat >&2
    # With nothing running before, there is nothing better to go back to.
    ! $was_running || fail "the new release did not start."
    return 1
}

renew_clients() {
    local unit start=$1
    for unit in "${CLIENTS[@]}"; do
        [[ ! -e $UNITS/$unit ]] || systemctl try-restart "$unit" || say "$unit did not restart."
    done
    # Only where the unit is new, so that an owner who has turned it off is not overruled.
    if [[ -z $previous || ! -e $previous/share/systemd/$EVENTS ]]; then
        systemctl enable --quiet $EVENTS
        ! $start || systemctl start $EVENTS
    fi
}

undo() {
    set +e
    trap '' HUP INT TERM PIPE
    if $switched; then
        [[ -n $previous ]] || return
        switch_to "$previous"
        ! $was_running || systemctl restart enose.service
    fi
    rm -rf -- "$release"
    [[ -z $previous ]] || say "The earlier install is still in place."
}

welcome() {
    local member=${SUDO_USER:-root}
    say "" "Next:"
    if [[ $member != root ]] && usermod --append --groups enose "$member"; then
        say "  1. Log out and in again: $member has joined the group enose, which may use the nose."
    else
        say "  1. Let yourself use the nose, and log in again:  sudo usermod -aG enose NAME"
    fi
    say "  2. Plug the boards in, and run:  sudo enose setup" \
        "  3. To see the nose on a phone, and to name what it notices:" \
        "       echo 'ENOSE_WEB_OPTIONS=\"--bind 0.0.0.0\"' | sudo tee /etc/enose/web.env" \
        "       sudo systemctl enable --now enose-web && enose web --pair"
}

install_or_upgrade() {
    take_control
    check_machine
    [[ ! -d $LINK ]] || previous=$(readlink -f $LINK)
    ! systemctl is-active --quiet enose.service || was_running=true
    install -d -m 755 $RELEASES
    remove_releases_but $LINK  # what a power cut left of an earlier run
    check_space
    release=$(mktemp -d "$RELEASES/$(date +%Y%m%d)-XXXX")
    trap undo EXIT
    trap 'exit 1' HUP INT TERM
    build_release
    make_users_and_folders
    check_release

    local start=true healthy=true
    if [[ -n $previous && $(systemctl is-active enose.service) == inactive ]]; then
        start=false
    fi
    switched=true
    switch_to "$release"
    [[ -n $previous ]] || systemctl enable --quiet enose.service
    ! $start || start_service || healthy=false
    trap - EXIT

    rm -rf $WEB_CACHE
    renew_clients $start
    remove_releases_but "$release"
    as_service find $CACHE -mindepth 1 -maxdepth 1 ! -newer "$release/pyvenv.cfg" -exec rm -rf {} +

    local version
    version=$($COMMAND --version)
    if ! $start; then
        say "$version is installed. The service was stopped, and stays so."
    elif $healthy; then
        say "$version is installed and running."
    fi
    [[ -n $previous ]] || welcome
    $healthy || fail "$version is installed, but the service does not start. Run: enose doctor"
}

uninstall() {
    take_control
    local unit
    for unit in "${CLIENTS[@]}" enose.service; do
        [[ -e $UNITS/$unit ]] || continue
        systemctl disable --quiet --now "$unit"
        systemctl reset-failed "$unit" 2>/dev/null || true
        rm "$UNITS/$unit"
    done
    [[ $(readlink $COMMAND) != "$LINK/bin/enose" ]] || rm $COMMAND
    keep_edited_rule
    rm -rf $LINK $RELEASES $RULE $CACHE $WEB_CACHE /run/enose
    systemctl daemon-reload
}

purge() {
    if [[ -t 0 ]]; then
        local answer
        read -r -p "Delete /etc/enose, and every log and model in $DATA? [y/N] " answer
        [[ $answer == [yY]* ]] || fail "nothing was removed."
    fi
    uninstall
    rm -rf /etc/enose $DATA
    local unit user
    for unit in "${CLIENTS[@]}" enose.service; do
        rm -rf "/etc/systemd/system/$unit.d"
    done
    for user in enose-web enose; do
        ! getent passwd $user >/dev/null || userdel $user 2>/dev/null || say "The user $user remains."
    done
    ! getent group enose >/dev/null || groupdel enose
}

main() {
    source_folder=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
    local action=install
    while (($#)); do
        case $1 in
        --wheels)
            [[ -d ${2-} ]] || fail "--wheels needs a folder."
            pip_options=(--no-index --find-links "$(readlink -f "$2")")
            shift
            ;;
        --python)
            python=$(command -v -- "${2-}") || fail "--python needs the path of a Python."
            python=$(realpath --no-symlinks "$python")
            shift
            ;;
        --uninstall | --purge) action=${1#--} ;;
        -h | --help) action=help ;;
        *) fail "unknown option $1. See --help." ;;
        esac
        shift
    done
    case $action in
    help) usage ;;
    install) install_or_upgrade ;;
    uninstall)
        uninstall
        say "enose is removed. /etc/enose, $DATA and their users are kept; --purge removes them."
        ;;
    purge)
        purge
        say "enose is removed, with its configuration, logs and models."
        ;;
    esac
}

main "$@"
