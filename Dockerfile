# pycld2 and Faust have no wheels for some platforms, such as arm64, and are compiled here.
FROM python:3.11-slim AS build
RUN apt-get update && apt-get install --yes --no-install-recommends g++
COPY . /src
RUN python -m venv /opt/ashiato \
    && /opt/ashiato/bin/pip install --no-cache-dir --constraint /src/constraints.txt /src \
    && /opt/ashiato/bin/python -c "from streams.worker.faust_repairs import *; require_c_extension()"

FROM python:3.11-slim
COPY --from=build /opt/ashiato /opt/ashiato
# The image holds the model, so containers need no internet.
ENV PATH=/opt/ashiato/bin:$PATH XDG_CACHE_HOME=/opt/cache
RUN ashiato model \
    && useradd --system --uid 10001 ashiato \
    && install --directory --owner ashiato --mode 700 /data

USER ashiato
ENV ASHIATO_DATA_DIR=/data
VOLUME /data
ENTRYPOINT ["ashiato"]
CMD ["worker"]
