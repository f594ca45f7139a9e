version: 2
project_name: specfirst
builds:
  - &build
    id: specfirst
    main: ./cmd/specfirst
    binary: specfirst
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/specfirst/specfirst/cmd/internal/cli.version={{.Version}}"]
  - <<: *build
    id: specfirst-agent
    main: ./cmd/specfirst-agent
    binary: specfirst-agent
archives:
  - formats: [tar.gz]
    files: [README.md, LICENSE, CHANGELOG.md, docs/*]
changelog:
  disable: true
