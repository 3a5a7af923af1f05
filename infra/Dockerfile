FROM node:22-slim AS build
WORKDIR /src
COPY package.json package-lock.json ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm pack && mv oxherd-*.tgz oxherd.tgz

FROM node:22-slim
WORKDIR /app
COPY --from=build /src/oxherd.tgz ./
RUN npm install --prefix . --ignore-scripts --cache .npm ./oxherd.tgz && rm -r .npm
RUN install -d -o node -g node fleet data
ENV NODE_ENV=production OXHERD_DATA_DIR=/app/data PATH=/app/node_modules/.bin:$PATH
USER node
# Plugins are mounted below the installation, so they can import its packages.
WORKDIR /app/fleet
EXPOSE 8080 8081
ENTRYPOINT ["oxherd"]
CMD ["start"]
