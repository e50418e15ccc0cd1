import { spawn } from "node:child_process";
import { once } from "node:events";
import { CloudWatchLogsClient, CreateLogGroupCommand } from "@aws-sdk/client-cloudwatch-logs";
import { afterAll, beforeAll, vi } from "vitest";
import { findPython } from "./python.ts";
import { freePorts } from "../../../dev/control-plane/ports.ts";

/** Points this process, and those that it starts, at moto on loopback for all of AWS but EKS. */
export function useMoto(eks) {
  let server, endpoint;
  beforeAll(async () => {
    const python = await findPython();
    const { apiServer: port } = await freePorts();
    endpoint = `http://127.0.0.1:${port}`;
    const args = ["-m", "moto.server", "--host", "127.0.0.1", "--port", String(port)];
    server = spawn(python, args, { cwd: eks.plane.directory, stdio: "ignore" });
    await vi.waitFor(() => fetch(`${endpoint}/moto-api/`), 120_000);

    for (const [name, value] of Object.entries({ ...eks.aws.env, AWS_ENDPOINT_URL: endpoint })) vi.stubEnv(name, value);
    await new CloudWatchLogsClient().send(new CreateLogGroupCommand({ logGroupName: "/aws/eks/local/cluster" }));
  });
  afterAll(async () => {
    if (server?.kill()) await once(server, "exit");
  });

  return {
    endpoint: () => endpoint,

    async functionNames(region = "us-east-1") {
      // moto routes by the credential's scope, and checks no signature.
      const headers = { authorization: `AWS4-HMAC-SHA256 Credential=test/20260101/${region}/lambda/aws4_request` };
      const { Functions } = await (await fetch(`${endpoint}/2015-03-31/functions`, { headers })).json();
      return Functions.map(({ FunctionName }) => FunctionName).toSorted();
    },
  };
}
