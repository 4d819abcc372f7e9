# Build from the repository's root: docker build -f deploy/Dockerfile -t onefold:0.2.0 .
FROM python:3.11-slim
WORKDIR /opt/onefold
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY onefold onefold
COPY clustering clustering
COPY stream stream
# The kernels are compiled for any processor. They are filed by the times of their sources, which layers may round.
ENV XDG_CACHE_HOME=/opt/onefold/cache NUMBA_CPU_NAME=generic
RUN pip install --no-cache-dir --constraint constraints.txt '.[avro,msk]' \
    && touch --date @0 /usr/local/lib/python3.11/site-packages/onefold/clustering/kernels/*.py \
    && onefold compile \
    && chmod -R a+rX /opt/onefold/cache \
    && useradd --uid 10001 --no-create-home onefold \
    && install --directory --owner onefold /var/lib/onefold
USER 10001
WORKDIR /var/lib/onefold
ENV ONEFOLD_STATE=/var/lib/onefold ONEFOLD_HTTP=0.0.0.0:6066
EXPOSE 6066
ENTRYPOINT ["onefold"]
CMD ["serve"]
