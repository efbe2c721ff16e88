import { expect, test } from "vitest";
import { periodNamed } from "./periods";

const span = (name: string | undefined, now: string) => {
  const { from, to, days } = periodNamed(name, new Date(now));
  return [from, to, days.length];
};

test("a month runs from its first to its last millisecond in UTC", () => {
  expect(span(undefined, "2032-02-10T12:00:00Z")).toEqual(["2032-02-01T00:00:00.000Z", "2032-02-29T23:59:59.999Z", 29]);
});

test("last month crosses the year", () => {
  expect(span("last-month", "2031-01-31T23:00:00Z")).toEqual([
    "2030-12-01T00:00:00.000Z",
    "2030-12-31T23:59:59.999Z",
    31,
  ]);
});

test("the last seven days include today", () => {
  expect(span("7", "2031-03-03T00:00:00Z")).toEqual(["2031-02-25T00:00:00.000Z", "2031-03-03T23:59:59.999Z", 7]);
});

test("a made-up period is this month, however large", () => {
  expect(span("999999999", "2031-04-03T00:00:00Z")[2]).toBe(30);
});

test("chosen days include both ends, and must be in order and not too many", () => {
  const now = "2031-04-03T00:00:00Z";
  expect(span("2030-12-31_2031-01-01", now)).toEqual(["2030-12-31T00:00:00.000Z", "2031-01-01T23:59:59.999Z", 2]);
  for (const name of ["2031-01-02_2031-01-01", "1970-01-01_2999-01-01", "2031-13-01_2031-14-01"]) {
    expect(span(name, now)[2]).toBe(30);
  }
});
