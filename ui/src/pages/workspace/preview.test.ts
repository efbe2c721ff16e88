import { expect, test } from "vitest";
import { previewOf } from "./preview";

test.each([
  ["localhost", "http://127.0.0.1:20001/", false],
  ["127.0.0.1", "http://localhost:20001/", false],
  ["[::1]", "http://localhost:20001/", false],
  ["office.example", "http://localhost:20001/", true],
])("a preview opened from %s is on another host name", (appHost, href, elsewhere) => {
  expect(previewOf("http://localhost:20001", appHost)).toMatchObject({ href, elsewhere });
});
