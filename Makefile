PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv --quiet
COMPILE := $(UV) pip compile --python $(BIN)/python --universal --python-version 3.11 --no-header --no-annotate
# sam, checkov and ministack each pin their own boto3, so each has an environment to itself.
TOOLS := .venv-tools
SAM := $(TOOLS)/sam/bin/sam
LAMBDA_PYTHON := $(TOOLS)/python3.13/bin/python
export SAM_CLI_TELEMETRY := 0
OFFLINE := AWS_EC2_METADATA_DISABLED=true
# boto3 reads the credentials of `aws login` only with awscrt, which the functions do without.
WITH_CRT := PYTHONPATH=$(TOOLS)/awscrt

STACK ?= routines
WHEELS ?= aarch64-manylinux_2_34
PACKAGE := .aws-sam/packages/$(WHEELS)

.PHONY: deploy token rotate-token local-aws build native-build artifact check-template check-wheel cost
.PHONY: run test install check format bench peers pins tools browser

run: install
	$(BIN)/routines serve --demo

test: .venv/dev
	$(BIN)/pytest -q -rfEs -n auto -p tests.aws.every_right

install: .venv/installed

# For the console's tests: the Chromium on the PATH, or else Debian's, or else Playwright's.
browser: .venv/dev
	command -v chromium || command -v chromium-browser || command -v google-chrome \
		|| { apt-get update -qq && apt-get install -qq --yes --no-install-recommends chromium fonts-liberation; } \
		|| $(BIN)/playwright install --with-deps chromium

check: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/cfn-lint template.yaml

format: .venv/dev
	$(BIN)/ruff check --fix --quiet --exit-zero .
	$(BIN)/ruff format .

# The longer fault tests: see docs/testing.md.
.PHONY: simulate guards kills fuzz
simulate: .venv/dev
	$(BIN)/python -m tests.simulation --slots $(or $(SLOTS),1000000)

guards: .venv/dev
	$(BIN)/python -m tests.simulation.guards

kills: .venv/dev
	$(BIN)/python -m tests.faults.killing

fuzz: .venv/dev
	$(BIN)/python -m tests.faults.fuzzing --examples $(or $(EXAMPLES),5) --seed $(or $(SEED),1)

# make bench ONLY="peers herds" ROUNDS=1
bench: .venv/dev tools native-build $(if $(filter peers killed,$(or $(ONLY),peers)),peers)
	$(BIN)/python -m bench $(ONLY)

# Measures what a wake-up uses, and writes docs/cost.md from that.
cost: .venv/dev tools native-build
	$(BIN)/python -m bench.support.cost_page

# Brings the pins in line with pyproject.toml. UPGRADE=--upgrade moves them all forward.
pins: $(BIN)/uv
	$(COMPILE) $(UPGRADE) pyproject.toml -o requirements/run.txt >/dev/null
	$(COMPILE) $(UPGRADE) pyproject.toml --group dev -c requirements/run.txt -o requirements/dev.txt >/dev/null
	for tool in sam:aws-sam-cli checkov:checkov ministack:ministack awslambdaric:awslambdaric; do \
		echo $${tool#*:} | $(COMPILE) $(UPGRADE) - -o requirements/tools/$${tool%:*}.txt >/dev/null || exit; \
	done

# Installs a built wheel, and a git URL, outside the checkout, and uses each.
check-wheel: .venv/dev
	$(BIN)/pytest -q tests/installed

# AWS

# make deploy STACK=routines PARAMETERS="AlarmEmail=ops@example.com RetentionDays=30"
deploy: install $(TOOLS)/sam/installed $(TOOLS)/awscrt/installed
	@$(WITH_CRT) $(BIN)/python -m infra.aws deploy --stack "$$STACK" --parameters "$$PARAMETERS"

token rotate-token: install $(TOOLS)/awscrt/installed
	@$(WITH_CRT) $(BIN)/python -m infra.aws $@ --stack "$$STACK"

export STACK PARAMETERS

local-aws: install $(TOOLS)/ministack/installed
	@$(BIN)/python -m infra.aws local $(if $(LISTEN),--host $(LISTEN))

check-template: $(TOOLS)/sam/installed $(TOOLS)/checkov/installed
	$(OFFLINE) $(SAM) validate --lint --region us-east-1
	$(OFFLINE) $(TOOLS)/checkov/bin/checkov --file template.yaml --framework cloudformation --skip-download --quiet --compact

# Checks the arm64 build, and runs the same build for this machine under Lambda's own runtime client.
artifact: .venv/dev tools build native-build
	$(BIN)/pytest -q tests/artifact

build: $(TOOLS)/sam/installed
	$(OFFLINE) $(SAM) build

native-build: $(TOOLS)/sam/installed
	WHEELS=native $(OFFLINE) $(SAM) build --build-dir .aws-sam/native

# `sam build` calls these. The three functions ship the same package.
build-ApiFunction build-TickerFunction build-FireFunction: $(PACKAGE)/built
	cp -R $(PACKAGE)/task/. "$(ARTIFACTS_DIR)"

# Made anew if any file or folder in it has changed. SAM's zip resets file times, so bytecode that
# is checked against them would be compiled again at each cold start.
$(PACKAGE)/built: Makefile template.yaml infra/aws/slimming.py infra/aws/unshipped.txt .venv/installed $(TOOLS)/python3.13/installed $(shell find functions shared -name __pycache__ -prune -o ! -name '.*' ! -name '* *' -print)
	rm -rf $(PACKAGE)
	$(UV) pip install --python $(LAMBDA_PYTHON) --target $(PACKAGE)/task --only-binary :all: --link-mode copy \
		$(if $(filter native,$(WHEELS)),,--python-platform $(WHEELS)) \
		-r pyproject.toml -c requirements/run.txt --excludes infra/aws/unshipped.txt
	rm -rf $(PACKAGE)/task/bin $(PACKAGE)/task/.lock
	tar -cf - --exclude __pycache__ --exclude '.*' functions shared | tar -xf - -C $(PACKAGE)/task
	$(BIN)/python -m infra.aws.slimming $(PACKAGE)/task
	$(BIN)/python -m functions.api.route_index $(PACKAGE)/task
	$(LAMBDA_PYTHON) -m compileall -q -j 0 --invalidation-mode unchecked-hash -s $(PACKAGE)/task -p /var/task $(PACKAGE)/task
	@touch $@

# Environments

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements/uv.txt

.venv/installed: requirements/run.txt pyproject.toml | $(BIN)/uv
	$(UV) pip install --python $(BIN)/python --compile-bytecode -r requirements/run.txt -e .
	@touch $@

.venv/dev: requirements/dev.txt .venv/installed
	$(UV) pip install --python $(BIN)/python -r requirements/dev.txt
	@touch $@

tools: $(TOOLS)/ministack/installed $(TOOLS)/awslambdaric/installed

# The schedulers that `make bench` measures ours beside. Temporal's server needs micromamba.
peers: $(TOOLS)/peers/installed $(if $(shell command -v micromamba),$(TOOLS)/temporal/installed)

$(TOOLS)/temporal/installed:
	micromamba create --quiet --yes --prefix "$(CURDIR)/$(@D)" --override-channels -c conda-forge temporalio-cli=1.7.0
	@touch $@

$(TOOLS)/%/installed: requirements/tools/%.txt | $(BIN)/uv
	$(UV) venv --clear --python $(BIN)/python $(@D)
	$(UV) pip install --python $(@D)/bin/python -r $<
	@touch $@

$(TOOLS)/awslambdaric/installed: requirements/tools/awslambdaric.txt $(TOOLS)/python3.13/installed
	$(UV) pip install --python $(LAMBDA_PYTHON) --target $(@D) -r $<
	@touch $@

$(TOOLS)/awscrt/installed: requirements/tools/sam.txt | $(BIN)/uv
	$(UV) pip install --python $(BIN)/python --target $(@D) -c $< awscrt
	@touch $@

# Lambda's Python: the one on the PATH, or else conda-forge's, or else one that uv fetches.
$(TOOLS)/python3.13/installed: | $(BIN)/uv
	rm -rf $(@D)
	if python3.13 -V >/dev/null 2>&1; then $(UV) venv --python "$$(command -v python3.13)" $(@D); \
	elif command -v micromamba >/dev/null; then micromamba create --quiet --yes --prefix "$(CURDIR)/$(@D)" -c conda-forge python=3.13; \
	else $(UV) venv --managed-python --python 3.13 $(@D); fi
	@touch $@
