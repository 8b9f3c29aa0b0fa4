# Both bases can be replaced, to pin a digest or to use a mirror.
# The first needs Go and CA certificates. The second needs nothing: time zones are in the program.
ARG BUILD_IMAGE=docker.io/library/golang:1.26
ARG RUNTIME_IMAGE=scratch

FROM --platform=$BUILDPLATFORM ${BUILD_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN CGO_ENABLED=0 GOARCH=${TARGETARCH} go build -trimpath -ldflags "-s -w -X main.version=${VERSION}" -o /out/driftaudit ./cmd/driftaudit \
    && mkdir /out/store

FROM ${RUNTIME_IMAGE}
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/ca-certificates.crt
COPY --from=build /out/driftaudit /usr/local/bin/driftaudit
# A new volume mounted here takes this owner.
COPY --from=build --chown=65532:65532 /out/store /var/lib/driftaudit
USER 65532:65532
# The default port of serve, which then listens on every interface.
ENV PORT=8080
EXPOSE 8080
ENTRYPOINT ["/usr/local/bin/driftaudit"]
CMD ["serve", "--config", "/etc/driftaudit/driftaudit.yaml"]
