# `goreleaser release --clean` builds a tagged commit into dist/, and `--snapshot` any other. Neither publishes.
version: 2
project_name: planwatchd

env:
  # Where the archives will be served from, for the Homebrew formula.
  - DOWNLOAD_URL={{ envOrDefault "DOWNLOAD_URL" (printf "file://%s/dist" .Env.PWD) }}

before:
  hooks:
    - env SOURCE_DATE_EPOCH={{ .CommitTimestamp }} packaging/generate .tools/package

builds:
  - main: ./cmd/planwatchd
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=auto]
    ldflags: [-s -w] # the version comes from Go's build information
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - wrap_in_directory: true
    files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs
      - examples
      - {src: .tools/package/completions, dst: completions}
      - {src: .tools/package/man, dst: man}
      - {src: .tools/package/claude, dst: claude}

nfpms:
  - formats: [deb, rpm, apk]
    file_name_template: "{{ .ConventionalFileName }}"
    section: devel
    priority: optional
    maintainer: The planwatchd authors
    license: MIT
    description: |-
      runs coding agents' Markdown plans, and keeps them up to date
      planwatchd hands a plan's steps to an agent, checks the work, and tells the
      next agent session where the last one stopped. Each user turns the optional
      daemon on with "planwatchd service install".
    recommends: [git]
    umask: 0o022
    mtime: "{{ .CommitDate }}"
    overrides:
      deb:
        suggests: [dbus-user-session]
    contents:
      - {src: packaging/systemd/planwatchd.service, dst: /usr/lib/systemd/user/planwatchd.service}
      - {src: .tools/package/completions/planwatchd.bash, dst: /usr/share/bash-completion/completions/planwatchd}
      - {src: .tools/package/completions/planwatchd.fish, dst: /usr/share/fish/vendor_completions.d/planwatchd.fish}
      - {src: .tools/package/completions/_planwatchd, dst: /usr/share/zsh/vendor-completions/_planwatchd, packager: deb}
      - {src: .tools/package/completions/_planwatchd, dst: /usr/share/zsh/site-functions/_planwatchd, packager: rpm}
      - {src: .tools/package/completions/_planwatchd, dst: /usr/share/zsh/site-functions/_planwatchd, packager: apk}
      - {src: .tools/package/man/*.1.gz, dst: /usr/share/man/man1/}
      - {src: .tools/package/claude, dst: /usr/share/planwatchd/claude, type: tree}
      - {src: README.md, dst: /usr/share/doc/planwatchd/README.md}
      - {src: CHANGELOG.md, dst: /usr/share/doc/planwatchd/CHANGELOG.md}
      - {src: LICENSE, dst: /usr/share/doc/planwatchd/copyright}
      - {src: docs, dst: /usr/share/doc/planwatchd/docs, type: tree}
      - {src: examples, dst: /usr/share/doc/planwatchd/examples, type: tree}

brews:
  - skip_upload: true
    repository: {owner: planwatchd, name: homebrew-tap}
    url_template: "{{ .Env.DOWNLOAD_URL }}/{{ .ArtifactName }}"
    homepage: "{{ .Env.DOWNLOAD_URL }}"
    description: Runs coding agents' Markdown plans, and keeps them up to date
    license: MIT
    install: |
      bin.install "planwatchd"
      bash_completion.install "completions/planwatchd.bash" => "planwatchd"
      zsh_completion.install "completions/_planwatchd"
      fish_completion.install "completions/planwatchd.fish"
      man1.install Dir["man/*"]
      doc.install "README.md", "CHANGELOG.md", "docs", "examples"
      pkgshare.install "claude"
    caveats: To start the optional daemon now and at every login, run `planwatchd service install`.
    test: system bin/"planwatchd", "version"

checksum:
  name_template: checksums.txt
changelog:
  disable: true
release:
  disable: true
