# Read by tools/release, which runs nfpm in a folder that holds these files and
# sets the two variables.
name: planwatchd
arch: ${ARCH}
version: ${VERSION}
platform: linux
section: devel
priority: optional
maintainer: The planwatchd authors
license: MIT
description: |-
  keeps coding agents' Markdown plans up to date
  planwatchd validates, runs and archives AND/OR and crash-proof plans, and
  tells the next agent session where the last one stopped. Each user turns the
  daemon on with "planwatchd service install".
recommends:
  - git
suggests:
  - dbus-user-session
umask: 0o022
contents:
  - src: planwatchd
    dst: /usr/bin/planwatchd
  - src: planwatchd.service
    dst: /usr/lib/systemd/user/planwatchd.service
  - src: completions/planwatchd.bash
    dst: /usr/share/bash-completion/completions/planwatchd
  - src: completions/_planwatchd
    dst: /usr/share/zsh/vendor-completions/_planwatchd
  - src: completions/planwatchd.fish
    dst: /usr/share/fish/vendor_completions.d/planwatchd.fish
  - src: man/*.1.gz
    dst: /usr/share/man/man1/
  - src: README.md
    dst: /usr/share/doc/planwatchd/README.md
  - src: LICENSE
    dst: /usr/share/doc/planwatchd/copyright
