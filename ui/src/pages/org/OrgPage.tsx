export default function OrgPage() {
  return null;
}
