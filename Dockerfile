FROM python:3.12-slim AS build
WORKDIR /src
COPY pyproject.toml requirements.lock hatch_build.py README.md ./
COPY src src
COPY ui ui
RUN pip wheel --no-deps --wheel-dir /wheels .

FROM python:3.12-slim
# tini reaps the processes that a run leaves behind.
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates curl git openssh-client tini \
    && rm -rf /var/lib/apt/lists/* && useradd --create-home --uid 1000 headcount
RUN --mount=from=build,source=/wheels,target=/wheels --mount=source=requirements.lock,target=/requirements.lock \
    sed -n 's/^\([a-z0-9][^ ;]*==[^ ;]*\).*/\1/p' /requirements.lock > /tmp/pins \
    && pip install --no-cache-dir --constraint /tmp/pins "$(ls /wheels/*.whl)[s3,temporal]"
USER headcount
WORKDIR /home/headcount
# It holds Headcount's own home, and the logins of agent programs.
VOLUME /home/headcount
EXPOSE 3100
HEALTHCHECK --start-period=60s CMD ["curl", "--fail", "--silent", "http://127.0.0.1:3100/api/health"]
ENTRYPOINT ["tini", "--", "headcount"]
CMD ["up", "--host", "0.0.0.0", "--no-open"]
