import { useState, type ReactNode } from "react";

/** Starts its forms afresh with each new version of their data, until the person begins to use them. */
export function UntilTouched({ version, children }: { version: string; children: ReactNode }) {
  const [touched, setTouched] = useState<string>();
  const touch = () => setTouched(touched ?? version);
  return (
    <div key={touched ?? version} className="space-y-6" onFocus={touch} onPointerDown={touch}>
      {children}
    </div>
  );
}
