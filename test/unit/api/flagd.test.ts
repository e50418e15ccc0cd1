import { expect, it } from "vitest";
import { convertFlagService } from "../../../shared/api/flagd.ts";

const spec = {
  sources: [{ uri: "http://flags.example.test", provider: "http" }],
  ingress: {},
  images: { flagd: "flagd:1" },
};
const [workload, service, ingress] = convertFlagService(spec, {
  name: "flagd",
  namespace: "a",
  files: [],
  crdUid: "",
}).resources;

it("flagd gets no service links, and its gRPC ports say so", () => {
  expect(workload.spec.template.spec.enableServiceLinks).toBe(false);
  expect(
    service.spec.ports.filter(({ appProtocol }) => appProtocol === "kubernetes.io/h2c").map(({ port }) => port),
  ).toEqual([8013, 8015]);
});

const CONTROLLERS = {
  "AWS's load balancer": (call, { path, pathType }) =>
    pathType === "Prefix"
      ? call.startsWith(`${path}/`)
      : path.endsWith("*")
        ? call.startsWith(path.slice(0, -1))
        : call === path,
  "ingress-nginx": (call, { path, pathType }) =>
    (pathType !== "Prefix" || /^[\w/-]*$/.test(path)) && call.startsWith(path),
};

it.each(Object.entries(CONTROLLERS))(
  "the Ingress leads each call to its port, by the documented rules of %s",
  (_, matches) => {
    const portOf = (call) =>
      ingress.spec.rules[0].http.paths.find((path) => matches(call, path))?.backend.service.port.number;
    const calls = [
      "/flagd.evaluation.v1.Service/ResolveAll",
      "/flagd.evaluation.v2.Service/ResolveBoolean",
      "/flagd.sync.v1.FlagSyncService/SyncFlags",
      "/ofrep/v1/evaluate/flags",
    ];
    expect(calls.map(portOf)).toEqual([8013, 8013, 8015, 8016]);
  },
);
