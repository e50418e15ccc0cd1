# Build from the project's root: docker build -f infra/image/Dockerfile -t housekeeper .

# The bundle is plain JavaScript, so one build serves every platform.
FROM --platform=$BUILDPLATFORM node:24-slim AS build
WORKDIR /source
COPY . .
RUN npm ci

FROM gcr.io/distroless/nodejs24-debian13:nonroot
COPY --from=build /source/package.json /housekeeper/package.json
COPY --from=build /source/LICENSE /housekeeper/LICENSE
COPY --from=build /source/dist/cli /housekeeper/dist/cli
COPY --from=build /source/infra/catalog /housekeeper/infra/catalog
USER 65532:65532
ENTRYPOINT ["/nodejs/bin/node", "/housekeeper/dist/cli/housekeeper.js"]
CMD ["watch"]
