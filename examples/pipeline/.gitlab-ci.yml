# The runners have hpcpkg on their PATH. The project's CI/CD variables hold SITE_CACHE, and
# HPCPKG_SIGNING_KEY with the output of `hpcpkg key export --secret NAME`.
stages: [generate, build]

generate:
  stage: generate
  tags: [self-hosted]
  script:
    - hpcpkg -e . ci generate --gitlab --output-file pipeline.yml
  artifacts:
    paths: [pipeline.yml, hpcpkg.lock] # the builds need the lockfile

build:
  stage: build
  trigger:
    include:
      - {artifact: pipeline.yml, job: generate}
    strategy: depend
