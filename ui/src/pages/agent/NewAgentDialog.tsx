export default function NewAgentDialog(props: { reportsTo?: string; onClose: () => void }) {
  return props && null;
}
