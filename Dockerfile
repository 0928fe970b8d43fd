ARG BUILD_IMAGE=golang:1.26
ARG RUNTIME_IMAGE=scratch

FROM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath \
      -ldflags "-s -w -X github.com/mapstage/mapstage/cmd/internal/settings.version=${VERSION}" \
      -o /out/bin/ ./cmd/mapstage ./cmd/crawlstage \
    && mkdir /out/data

FROM ${RUNTIME_IMAGE}
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /out/bin/ /usr/local/bin/
# A new volume takes its owner from the image's directory.
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
# Metrics and health checks answer on every address. The /v1/ API stays shut there until MAPSTAGE_API_KEY is set.
ENV PATH=/usr/local/bin:/usr/bin:/bin MAPSTAGE_DATA_DIR=/data MAPSTAGE_HTTP_LISTEN=:8080
WORKDIR /data
VOLUME /data
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s CMD ["mapstage", "health"]
ENTRYPOINT ["mapstage"]
CMD ["worker"]
