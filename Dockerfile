FROM python:3.11-slim

COPY . /src
RUN pip install --no-cache-dir --constraint /src/constraints.txt /src \
    && useradd --system --uid 10001 ashiato \
    && install --directory --owner ashiato --mode 700 /data

USER ashiato
ENV ASHIATO_DATA_DIR=/data
VOLUME /data
ENTRYPOINT ["ashiato"]
CMD ["worker"]
