#!/bin/sh
# Playwright starts one program with Chromium's arguments, so this hands them to confine.py.
exec "$CONFINE_PYTHON" -I -S "${0%.sh}.py" "$@"
