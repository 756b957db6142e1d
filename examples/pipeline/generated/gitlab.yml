# Written by `hpcpkg ci generate`.
workflow:
  rules:
  - when: always
stages:
- "stage-0"
- "stage-1"
"gpu-probe@1.0/pbznfz3 cuda_arch=80 %gcc@12.2.0":
  stage: stage-0
  needs:
  - pipeline: "1234"
    job: "generate"
  tags:
  - "a100"
  - "self-hosted"
  variables:
    HPCPKG_JOB_HASHES: "pbznfz3bt3cfxt2mys6pqoc6txhncygk"
  script:
  - "cd \"$CI_PROJECT_DIR\""
  - "hpcpkg -e . ci rebuild --mirror buildcache-destination"
  artifacts:
    when: always
    paths:
    - hpcpkg-reports
    reports:
      junit:
      - "hpcpkg-reports/*.xml"
"gpu-probe@1.0/joc5efb cuda_arch=90 %gcc@12.2.0":
  stage: stage-0
  needs:
  - pipeline: "1234"
    job: "generate"
  tags:
  - "h100"
  - "self-hosted"
  variables:
    HPCPKG_JOB_HASHES: "joc5efbtwtqkewbw7tq6di5p3bwxys22"
  script:
  - "cd \"$CI_PROJECT_DIR\""
  - "hpcpkg -e . ci rebuild --mirror buildcache-destination"
  artifacts:
    when: always
    paths:
    - hpcpkg-reports
    reports:
      junit:
      - "hpcpkg-reports/*.xml"
"site-check@1.0/2cgrbtm cuda_arch=80 %gcc@12.2.0":
  stage: stage-1
  needs:
  - pipeline: "1234"
    job: "generate"
  - job: "gpu-probe@1.0/pbznfz3 cuda_arch=80 %gcc@12.2.0"
    artifacts: false
  tags:
  - "a100"
  - "self-hosted"
  variables:
    HPCPKG_JOB_HASHES: "2cgrbtmnwurxl7pzlgtvgh4oyby7pk77"
  script:
  - "cd \"$CI_PROJECT_DIR\""
  - "hpcpkg -e . ci rebuild --mirror buildcache-destination"
  artifacts:
    when: always
    paths:
    - hpcpkg-reports
    reports:
      junit:
      - "hpcpkg-reports/*.xml"
"site-check@1.0/dcgqao2 cuda_arch=90 %gcc@12.2.0":
  stage: stage-1
  needs:
  - pipeline: "1234"
    job: "generate"
  - job: "gpu-probe@1.0/joc5efb cuda_arch=90 %gcc@12.2.0"
    artifacts: false
  tags:
  - "h100"
  - "self-hosted"
  variables:
    HPCPKG_JOB_HASHES: "dcgqao2zwnyglz7ccjk5istjmohth3se"
  script:
  - "cd \"$CI_PROJECT_DIR\""
  - "hpcpkg -e . ci rebuild --mirror buildcache-destination"
  artifacts:
    when: always
    paths:
    - hpcpkg-reports
    reports:
      junit:
      - "hpcpkg-reports/*.xml"
