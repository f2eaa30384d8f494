# Some of the study's files are missing. Every target but `download` says so.


rule check:
    input:
        lambda wildcards: refuse(FILE_FAULT),


rule any_result:
    input:
        lambda wildcards: refuse(FILE_FAULT),
    output:
        RESULTS / "{path}",
