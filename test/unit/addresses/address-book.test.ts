import { describe, expect, it } from "vitest";
import { AddressBook, pointsAt } from "../../../shared/addresses/address-book.ts";

const CACHE = { namespace: "shop", name: "my-cache", clusterIPs: ["10.96.0.7"] };
const book = new AddressBook([CACHE, { namespace: "other", name: "my-cache" }]);
const isFound = (text, home = "shop") => book.addressesIn(text).some((address) => pointsAt(address, CACHE, home));

describe("an address", () => {
  it.each([
    "my-cache.shop.svc.cluster.local.",
    "redis://user:p%40ss/word@MY-CACHE.shop:6379/0",
    "dnssrv+_memcache._tcp.my-cache.shop.svc",
    "dns+my-cache.shop:11211",
    "dns:///my-cache.shop.svc:4317",
    "service: shop/my-cache.shop.svc.cluster.local",
    "shop/my-cache:6379",
    "outbound|4180||my-cache.shop.svc.cluster.local",
    "jdbc:redis://my-cache-0.my-cache.shop:6379,other:1",
    "/api/v1/namespaces/shop/services/http:my-cache:80/proxy",
    "redis://my-cache.$(NAMESPACE).svc",
    "https://login.example.test/?rd=http%3A%2F%2Fmy-cache.shop%3A80",
    String.raw`{"url":"http:\/\/my-cache.shop"}`,
    String.raw`first\nmy-cache.shop:6379`,
    "upstream: shop-my-cache-6379",
    "10.96.0.7:6379",
  ])("is found from any namespace in %s", (text) => {
    expect(isFound(text, "elsewhere")).toBe(true);
  });

  it.each([
    "my-cache",
    "dns+my-cache:11211",
    "--host=my-cache",
    "${HOST:-my-cache}",
    "redis://${RELEASE}-cache:6379",
    "$(MY_CACHE_SERVICE_HOST)",
    "my-cache-0.my-cache:6379",
    "\uFEFFhost = my-cache\r\n",
  ])("is found only from its own namespace in %j", (text) => {
    expect([isFound(text), isFound(text, "other")]).toEqual([true, false]);
  });

  it.each([
    "my-cache.other.svc",
    "my-cache.example.com",
    "not-my-cache:6379",
    "image: acme/my-cache:7",
    "my-cache:\n  port: 6379",
    '{"my-cache": 1}',
    "[my-cache]\nport = 1",
    "# my-cache was here",
    "receivers: [otlp, my-cache]",
    "/var/lib/my-cache/data",
    "10.96.0.70",
  ])("is not found in %j", (text) => {
    expect(isFound(text)).toBe(false);
  });

  it.each(["redis://[fd00:10:96::7]:6379", "10.96.0.7:6379"])("of a dual-stack Service is found in %s", (text) => {
    const dual = new AddressBook([{ ...CACHE, clusterIPs: ["10.96.0.7", "fd00:10:96::7"] }]);
    expect(dual.addressesIn(text)).toMatchObject([{ name: "my-cache", namespace: "shop" }]);
  });
});
