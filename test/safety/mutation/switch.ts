export interface Switch {
  clause: string;
  /** Under shared/. */
  file: string;
  /** Occurs once in the file. */
  from: string;
  to: string;
  /** The files under test/safety/ that must notice, by the first part of their name, and the group of tests in them. */
  tests: [file: string, group: string];
}
