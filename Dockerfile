# A hub. Mount a directory that holds its config.json at /etc/sayso.
FROM node:22-slim AS build
WORKDIR /app
COPY . .
# Installing also builds.
RUN npm ci
RUN npm prune --omit=dev --ignore-scripts

FROM node:22-slim
COPY --from=build /app/package.json /app/package.json
COPY --from=build /app/node_modules /app/node_modules
COPY --from=build /app/dist /app/dist
COPY --chmod=755 docker/sayso /usr/local/bin/sayso
# The base image's user `node`, by number, so that Kubernetes can tell that it is not root.
USER 1000:1000
# A volume that is mounted here takes this owner and mode.
RUN mkdir -m 700 /home/node/.sayso
EXPOSE 7298
# A standby is healthy too.
HEALTHCHECK --start-period=10s CMD ["node", "-e", "http.get({ socketPath: '/home/node/.sayso/agent.sock', path: '/v1/health' }, async (answer) => process.exit(JSON.parse(Buffer.concat(await answer.toArray())).ledger.ok ? 0 : 1))"]
ENTRYPOINT ["sayso"]
CMD ["serve"]
