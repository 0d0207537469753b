# Following a page of the manual.

# Runs each "$ " line of a page. Each line shown below it must be printed, with ... for anything.
# Only a command whose shown output is an error or a difference may fail.
follow() {
    local line printed='' code=0 commands=0
    cp -r "$ROOT/images" "$ROOT/ptx" .
    mkdir build
    ln -s "$(command -v ptxrun)" build/ptxrun
    while IFS= read -r line; do
        if [[ $line == '$ '* || $line == '```' ]]; then
            equal "$code" 0
            [[ $line == '$ '* ]] || continue
            echo "$line"
            printed=$(bash -c "${line#$ }" 2>&1) || code=$?
            commands=$((commands + 1))
        elif [[ $line != ... ]]; then
            contains "$printed" "${line%...}"
            [[ $line != ptxrun:* && $line != differ:* ]] || { ((code != 0)) && code=0; }
        fi
    done < <(awk '/^```console/ { inside = 1; next } inside { print } /^```$/ { inside = 0 }' "$1")
    ((commands >= 5))
}
