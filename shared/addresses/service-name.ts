export interface ServiceName {
  namespace: string;
  name: string;
}

/** A Service, with the addresses that it has besides its name. */
export interface AddressedService extends ServiceName {
  clusterIPs?: readonly string[];
  /** The host names of the routes that lead to it, in lower case. */
  hosts?: readonly string[];
}

export function parseServiceName(text: string): ServiceName {
  const [namespace = "", name = ""] = text.split("/");
  return { namespace, name };
}

export function formatServiceName({ namespace, name }: ServiceName): string {
  return `${namespace}/${name}`;
}
