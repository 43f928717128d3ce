.PHONY: test lint prices

# The vendors' pinned CLIs need npm to install. Plain `go test ./...` skips the tests that drive them.
test:
	scripts/install-tool claude codex cursor-sdk node
	DRAWDOWN_REQUIRE_TOOLS=1 go test $(TESTFLAGS) ./...

lint:
	scripts/install-tool golangci-lint tsc cursor-sdk actionlint
	go vet ./...
	.tools/bin/golangci-lint run ./...
	.tools/bin/tsc --project tsconfig.json
	.tools/bin/actionlint docs/ci/github.yml

prices:
	scripts/update-prices
