# shellcheck shell=bash
# Each language's usual linter, for use with `check`.

# lint_shell FILE...
lint_shell() {
    command -v shellcheck >/dev/null || need_apt shellcheck
    shellcheck --external-sources --source-path=SCRIPTDIR "$@"
}

python_linters() { need_python linters ruff==0.17.8 mypy==2.5.0 gdtoolkit==4.5.0; }

# lint_python PATH...
lint_python() {
    local tools options=(--no-cache --config "$INTEROP/lib/ruff.toml")
    tools=$(python_linters) &&
        "$tools/bin/ruff" check "${options[@]}" "$@" &&
        "$tools/bin/ruff" format --diff "${options[@]}" "$@"
}

# check_python_types ENVIRONMENT FILE...: ENVIRONMENT holds the packages that the files import.
check_python_types() {
    local tools
    tools=$(python_linters) &&
        "$tools/bin/mypy" --cache-dir "$SCRATCH/mypy" --python-executable "$1/bin/python" \
            --disallow-untyped-defs --ignore-missing-imports "${@:2}"
}

# lint_gdscript PATH...
lint_gdscript() {
    local tools
    tools=$(python_linters) && "$tools/bin/gdlint" "$@"
}

# lint_javascript FOLDER: its eslint.config.mjs applies if it has one, else the recommended rules.
lint_javascript() {
    local tools copy
    # ESLint finds its plugins beside the configuration, so it checks a copy that has them there.
    tools=$(need_npm eslint eslint@10.17.0 @eslint/js@10 globals@16) &&
        copy=$(mktemp -d "$SCRATCH/eslint.XXXXXX") &&
        cp "$INTEROP/lib/eslint.config.mjs" "$copy" && cp -r "$1/." "$copy" &&
        ln -s "$tools/node_modules" "$copy" &&
        (cd "$copy" && node_modules/.bin/eslint --max-warnings 0 .)
}
