.PHONY: test lint prices

# The vendors' pinned CLIs need npm to install. Plain `go test ./...` skips the tests that drive them.
test:
	scripts/install-tool claude codex cursor-sdk node
	DRAWDOWN_REQUIRE_TOOLS=1 go test $(TESTFLAGS) ./...

lint:
	scripts/install-tool golangci-lint tsc
	go vet ./...
	.tools/bin/golangci-lint run ./...
	.tools/bin/tsc --checkJs --allowJs --noEmit --strict --skipLibCheck --target es2023 --module nodenext \
		--typeRoots .tools/tsc/node_modules/@types --types node scripts/*.mjs

prices:
	scripts/update-prices
