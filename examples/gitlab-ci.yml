# Add to .gitlab-ci.yml, and set the variable ACCORD_GIT_URL to Accord's repository.
# The gate reads accord.toml, which names the tables and the model that train.py writes.
audit:
  image: python:3.15
  before_script:
    - pip install -r requirements.txt "git+$ACCORD_GIT_URL"
  script:
    - python train.py
    - accord audit -o audit.html -o audit.json -o audit.xml
  artifacts:
    when: always
    paths: [audit.html, audit.json]
    reports:
      junit: audit.xml
