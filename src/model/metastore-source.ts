/** Where the metastore's database is, and how to log in. `user` and `password` outrank those in `url`. */
export interface MetastoreSource {
  /** `mysql://`, `postgres://`, or a JDBC URL. */
  readonly url: string;
  readonly user?: string;
  readonly password?: string;
  /** A PEM file of the authorities to trust. */
  readonly caFile?: string;
  /** The longest that one query may take, in milliseconds. */
  readonly timeout?: number;
}
