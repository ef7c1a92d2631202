# docker buildx build --platform linux/amd64,linux/arm64 --tag REGISTRY/kubesnag:0.1.0 --push .

# Compiles on the builder's own architecture, so that no emulator is needed.
FROM --platform=$BUILDPLATFORM docker.io/library/rust:1.95-bookworm AS build
ARG BUILDARCH
ARG TARGETARCH
RUN if [ "$TARGETARCH" != "$BUILDARCH" ]; then \
      apt-get update && apt-get install --yes --no-install-recommends "crossbuild-essential-$TARGETARCH"; \
    fi
WORKDIR /build
COPY . .
RUN case "$TARGETARCH" in \
      amd64) cpu=x86_64 ;; \
      arm64) cpu=aarch64 ;; \
      *) echo "kubesnag builds for amd64 and arm64, not for '$TARGETARCH'" >&2; exit 1 ;; \
    esac \
    && target="$cpu-unknown-linux-gnu" \
    && rustup target add "$target" \
    && cargo build --locked --release --bin kubesnag --target "$target" \
      --config "target.$target.linker='$cpu-linux-gnu-gcc'" \
    && cp "target/$target/release/kubesnag" kubesnag

# glibc and CA certificates, with no shell. The same Debian release as the builder.
FROM gcr.io/distroless/cc-debian12:nonroot
LABEL org.opencontainers.image.title="kubesnag" org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /build/kubesnag /usr/local/bin/kubesnag
COPY LICENSE /usr/share/doc/kubesnag/LICENSE
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 10187
ENTRYPOINT ["/usr/local/bin/kubesnag"]
CMD ["serve"]
