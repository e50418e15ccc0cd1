import { EKSClient } from "@aws-sdk/client-eks";
import { afterEach, beforeEach, describe, expect, it, vi } from "vitest";
import { CREDENTIALS } from "../../../dev/local-aws/account.ts";
import { activeCluster, eksError, startEksApi } from "../../../dev/local-aws/eks-api.ts";
import { awsEnvironment } from "../../../dev/local-aws/index.ts";
import { tokenRefusal } from "../../../dev/local-aws/token-check.ts";
import { eksConnection, signEksToken } from "../../../shared/aws/eks/connection.ts";

const MINUTE = 60_000;
const SERVER = "https://127.0.0.1:6443";
const tokenOf = ({ options }) => options.headers.Authorization.replace("Bearer ", "");
const urlOf = (token) => new URL(Buffer.from(token.split(".")[1], "base64url").toString());
const freezeFor = (ms) => vi.setSystemTime(Date.now() + ms);

let eks;
const serve = (ca, fields = {}) =>
  eks.clusters.set("prod", { ...activeCluster("prod", { server: SERVER, ca }), ...fields });

beforeEach(async () => {
  eks = await startEksApi();
  serve("first CA");
  for (const [name, value] of Object.entries(awsEnvironment(eks.url))) vi.stubEnv(name, value);
});

afterEach(async () => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
  await eks.stop();
});

describe("a token", () => {
  const sign = (region, credentials = {}) =>
    signEksToken(new EKSClient({ region, credentials: { ...CREDENTIALS, ...credentials } }), "prod");

  it.each([
    ["eu-west-1", "sts.eu-west-1.amazonaws.com"],
    ["us-gov-west-1", "sts.us-gov-west-1.amazonaws.com"],
    ["cn-north-1", "sts.cn-north-1.amazonaws.com.cn"],
  ])("for %s is signed for %s, and for one cluster only", async (region, host) => {
    const { value } = await sign(region);
    expect(urlOf(value).host).toBe(host);
    expect(tokenRefusal(value, "prod")).toBeUndefined();
    expect(tokenRefusal(value, "staging")).toBe("wrong signature");
  });

  it.each([
    ["eusc-de-east-1", "sts.eusc-de-east-1.amazonaws.eu"],
    ["us-iso-east-1", "sts.us-iso-east-1.c2s.ic.gov"],
  ])("for %s names %s", async (region, host) => expect(urlOf((await sign(region)).value).host).toBe(host));

  it("is refused with the wrong secret, and after 15 minutes", async () => {
    expect(tokenRefusal((await sign("us-east-1", { secretAccessKey: "other" })).value, "prod")).toBe("wrong signature");
    expect(tokenRefusal((await sign("us-east-1")).value, "prod", Date.now() + 16 * MINUTE)).toBe("expired");
  });

  it("is renewed before the credentials that signed it expire", async () => {
    const expiration = new Date(Date.now() + 7 * MINUTE);
    expect((await sign("us-east-1", { expiration })).renewAt).toBeLessThan(expiration.getTime());
  });
});

describe("the connection", () => {
  it("describes the cluster once for many requests", async () => {
    const connection = eksConnection("prod");
    const [first] = await Promise.all([connection.access(), connection.access()]);
    freezeFor(5 * MINUTE);
    expect(await connection.access()).toBe(first);
    expect(first).toMatchObject({ server: SERVER, options: { ca: "first CA" } });
    expect(eks.requests).toEqual(["/clusters/prod"]);
  });

  it("has a new token and the rotated CA after a long freeze", async () => {
    const connection = eksConnection("prod");
    const before = await connection.access();
    serve("second CA");
    freezeFor(60 * MINUTE);
    const after = await connection.access();
    expect(tokenRefusal(tokenOf(before), "prod")).toBe("expired");
    expect(tokenRefusal(tokenOf(after), "prod")).toBeUndefined();
    expect(after.options.ca).toBe("second CA");
  });

  it("starts afresh when it is invalidated", async () => {
    const connection = eksConnection("prod");
    await connection.access();
    serve("second CA");
    connection.invalidate();
    expect((await connection.access()).options.ca).toBe("second CA");
  });

  it("signs by AWS's clock when ours is an hour behind", async () => {
    const awsNow = Date.now() + 60 * MINUTE;
    const headers = { date: new Date(awsNow).toUTCString() };
    eks.answers.set("/clusters/prod", { headers, body: { cluster: eks.clusters.get("prod") } });
    expect(tokenRefusal(tokenOf(await eksConnection("prod").access()), "prod", awsNow)).toBeUndefined();
  });

  it("serves a cluster that is updating", async () => {
    serve("first CA", { status: "UPDATING" });
    expect((await eksConnection("prod").access()).server).toBe(SERVER);
  });

  it("signs for the ID of a cluster on Outposts", async () => {
    serve("first CA", { id: "1a2b", outpostConfig: { outpostArns: [] } });
    expect(tokenRefusal(tokenOf(await eksConnection("prod").access()), "1a2b")).toBeUndefined();
  });

  it("goes on with the last endpoint while EKS throttles, but not once the cluster is gone", async () => {
    const connection = eksConnection("prod");
    await connection.access();
    eks.answers.set("/clusters/prod", eksError(429, "TooManyRequestsException", "Rate exceeded"));
    freezeFor(60 * MINUTE);
    expect(tokenRefusal(tokenOf(await connection.access()), "prod")).toBeUndefined();

    eks.answers.clear();
    eks.clusters.clear();
    connection.invalidate();
    await expect(connection.access()).rejects.toThrow("there is no EKS cluster named prod in us-east-1");
  });

  it("does not remember a failure", async () => {
    const connection = eksConnection("prod");
    serve("first CA", { status: "CREATING", endpoint: undefined });
    await expect(connection.access()).rejects.toThrow("the EKS cluster prod is CREATING and has no endpoint");
    serve("first CA");
    expect((await connection.access()).server).toBe(SERVER);
  });

  it.each([
    ["AWS_REGION", "no AWS region is set: set AWS_REGION"],
    ["AWS_ACCESS_KEY_ID", /^no usable AWS credentials .*set AWS_PROFILE/],
  ])("says what to set when %s is missing", async (name, message) => {
    vi.stubEnv(name, undefined);
    await expect(eksConnection("prod").access()).rejects.toThrow(message);
  });

  it.each([
    ["AccessDeniedException", "lack the permission eks:DescribeCluster"],
    ["ExpiredTokenException", "sign in again"],
  ])("explains %s", async (type, message) => {
    eks.answers.set("/clusters/prod", eksError(403, type, "No."));
    await expect(eksConnection("prod").access()).rejects.toThrow(message);
  });
});
