// Medplum's MLLP connection and FHIR router, on loopback. It prints its two ports.
const http = require("node:http");
const net = require("node:net");
const core = require("@medplum/core");
const { readJson } = require("@medplum/definitions");
const { FhirRouter, MemoryRepository } = require("@medplum/fhir-router");
const { Hl7Connection } = require("@medplum/hl7");
const { Fhir } = require("fhir");

for (const name of ["types", "resources"]) {
  core.indexStructureDefinitionBundle(readJson(`fhir/r4/profiles-${name}.json`));
}
core.indexSearchParameterBundle(readJson("fhir/r4/search-parameters.json"));
const router = new FhirRouter();
const secondValidator = new Fhir();
let repository, state;

const listener = net.createServer((socket) => {
  const connection = new Hl7Connection(socket);
  connection.addEventListener("message", ({ message }) => {
    state.messages.push(message.segments.map((segment) => segment.toString()));
    connection.send(message.buildAck());
  });
});

function validate(bundle) {
  const issues = [bundle, ...bundle.entry.map((each) => each.resource)].flatMap((each) => core.validateResource(each));
  const { messages } = secondValidator.validate(bundle, { errorOnUnexpected: true });
  const faults = [...issues, ...messages].filter((each) => ["error", "fatal"].includes(each.severity));
  if (faults.length) throw new Error(JSON.stringify(faults));
}

async function answer({ method, url, headers }, text) {
  const path = url.replace(/^\/fhir/, "");
  if (url === "/state") {
    if (method === "PUT") [repository, state] = [new MemoryRepository(), { messages: [] }];
    return [200, Object.assign(state, JSON.parse(text || "{}"))];
  }
  if (url === "/token") {
    const isKnown = headers.authorization === state.client && text === "grant_type=client_credentials";
    return isKnown ? [200, { access_token: state.token }] : [401, { error: "invalid_client" }];
  }
  if (path === "/metadata") return [200, { resourceType: "CapabilityStatement", fhirVersion: "4.0.1" }];
  if (state.token && headers.authorization !== `Bearer ${state.token}`) return [401, core.unauthorized];
  const body = text ? JSON.parse(text) : undefined;
  if (body?.resourceType === "Bundle") {
    if (state.refusal) return [422, core.badRequest(state.refusal)];
    validate(body);
  }
  const request = { method, url: path, pathname: "", body, params: {}, query: {}, config: { transactions: true } };
  const [outcome, resource] = await router.handleRequest(request, repository);
  return [core.getStatus(outcome), resource ?? outcome];
}

const server = http.createServer(async (request, response) => {
  const text = Buffer.concat(await request.toArray()).toString();
  const [status, body] = await answer(request, text).catch((error) => [400, core.normalizeOperationOutcome(error)]);
  if (request.url === "/fhir" && state.answers_to_lose-- > 0) return request.socket.destroy();
  response.writeHead(status, { "Content-Type": "application/fhir+json" }).end(JSON.stringify(body));
});

listener.listen(0, "127.0.0.1", () =>
  server.listen(0, "127.0.0.1", () => console.log(listener.address().port, server.address().port)),
);
