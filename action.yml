name: Accord
description: Audit a model, write the job summary, upload the report and update one pull request comment.

inputs:
  arguments:
    description: Arguments after `accord`. They are split at spaces and quotes, and never expanded.
    default: audit
  working-directory:
    description: The directory to run in, which holds accord.toml or pyproject.toml.
    default: .
  name:
    description: Names the artifact and the comment. Each gate of a workflow needs its own.
    default: accord
  install:
    description: Whether to install this revision of Accord into the job's Python.
    default: "true"
  comment:
    description: "Whether to comment on the pull request. It needs `pull-requests: write`."
    default: "true"
  token:
    description: The token that writes the comment.
    default: ${{ github.token }}

outputs:
  verdict:
    description: pass, fail, inconclusive, or error if the command could not run.
    value: ${{ steps.gate.outputs.verdict }}
  report-directory:
    description: Holds report.html, report.json, report.xml and report.md.
    value: ${{ steps.gate.outputs.report-directory }}

# Inputs reach the scripts only as environment variables, so that no shell evaluates them.
runs:
  using: composite
  steps:
    - name: Install Accord
      if: inputs.install == 'true'
      shell: bash
      run: python -m pip install --quiet "$GITHUB_ACTION_PATH"

    - name: Run the gate
      id: gate
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACCORD_ARGUMENTS: ${{ inputs.arguments }}
      run: python "$GITHUB_ACTION_PATH/action/run_gate.py"

    - name: Upload the report
      id: upload
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.name }}
        path: ${{ steps.gate.outputs.report-directory }}
        overwrite: true

    - name: Update the comment
      if: inputs.comment == 'true'
      shell: bash
      env:
        ACCORD_NAME: ${{ inputs.name }}
        ACCORD_TOKEN: ${{ inputs.token }}
        ACCORD_REPORT_DIRECTORY: ${{ steps.gate.outputs.report-directory }}
        ACCORD_ARTIFACT_URL: ${{ steps.upload.outputs.artifact-url }}
      run: python "$GITHUB_ACTION_PATH/action/update_comment.py"

    - name: Apply the verdict
      shell: bash
      env:
        ACCORD_EXIT_CODE: ${{ steps.gate.outputs.exit-code }}
      run: exit "$ACCORD_EXIT_CODE"
