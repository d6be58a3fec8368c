FROM python:3.11-slim

# The image holds the model, so containers need no internet.
ENV XDG_CACHE_HOME=/opt/cache
COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src \
    && ashiato model \
    && useradd --system --uid 10001 ashiato \
    && install --directory --owner ashiato --mode 700 /data

USER ashiato
ENV ASHIATO_DATA_DIR=/data
VOLUME /data
ENTRYPOINT ["ashiato"]
CMD ["worker"]
