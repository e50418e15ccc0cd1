/** What Housekeeper knows about one sort of add-on. */
export interface KnownAddOn {
  /** As `scan` prints it. */
  name: string;
  /** The last parts of its images' repositories. A registry, a mirror's prefix and a packager's suffix do not matter. */
  images: string[];
  /** The ports that it listens on by default. They confirm an image that someone has renamed. */
  ports: number[];
  /** Its server's programs. They give away an image of any name. */
  programs?: string[];
  /** What its clients call it, as in `REDIS_URL`. Add-ons that speak one protocol share these. */
  words: string[];
  /** What else a client may call its address, as in `SMTP_HOST`. Unlike `words`, these tell nothing in a password's name. */
  protocols?: string[];
  /** The gateways' plugins that use it, and may keep its address in a Secret. */
  plugins?: string[];
  /** Set if it is configured like an OpenTelemetry collector, whose receivers may pull. */
  hasReceivers?: boolean;
  /** Set for a database, a queue, a search or an object store. */
  store?: Store;
}

export interface Store {
  /** Where its usual images keep its files. One of these is in use. */
  directories: string[];
  /** The flags, variables and keys that name another directory, in lower case with dashes. */
  settings?: string[];
  /** Finds its directories in its command line, where they follow no flag. */
  inCommand?: RegExp;
  /** Its official image declares this volume, which hides a volume that is mounted above it. */
  imageVolume?: string;
  /** Set if it keeps nothing unless its settings have this word. */
  keepsOnlyWith?: string;
  /** Set if several replicas need a majority to start: always, or where its pod template matches. */
  quorum?: true | RegExp;
  /** Set if other stores call it. */
  servesStores?: boolean;
}
