# Save as .github/workflows/audit.yml. Set the variable ACCORD_REPOSITORY to Accord's OWNER/NAME.
# The gate reads accord.toml, which names the tables and the model that train.py writes.
name: audit
on: pull_request
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: audit-${{ github.ref }}
  cancel-in-progress: true
jobs:
  audit:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/checkout@v7
        with:
          repository: ${{ vars.ACCORD_REPOSITORY }}
          path: .accord
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.15"
      - run: pip install -r requirements.txt
      - name: Retrain
        run: python train.py
      - uses: ./.accord
