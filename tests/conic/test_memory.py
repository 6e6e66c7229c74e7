"""The memory limits of control groups, on made-up file systems."""

import pytest

from conicsvm.conic.runtime import memory

V1, V2 = "memory.limit_in_bytes", "memory.max"


@pytest.mark.parametrize(
    ("membership", "top", "system", "limits"),
    [
        ("0::/slurm/job/step", "/", "cgroup2", {f"slurm/job/{V2}": 5000, f"slurm/{V2}": 9000}),
        ("0::/job/step", "/", "cgroup2", {f"job/step/{V2}": "max", f"job/{V2}": 5000}),
        ("0::/job", "/", "cgroup2", {f"job/{V2}": 5000, f"other/{V2}": 1000}),
        ("0::/", "/", "cgroup2", {V2: 5000}),
        ("5:cpu:/\n4:memory:/slurm/job\n0::/", "/", "cgroup", {V1: 2**63, f"slurm/job/{V1}": 5000}),
        ("4:memory:/docker/abc", "/docker/abc", "cgroup", {V1: 5000}),
        ("4:cpu,memory:/docker/abc/job", "/docker/abc", "cgroup", {V1: 9000, f"job/{V1}": 5000}),
    ],
)
def test_the_least_limit_above_the_process_binds(
    membership, top, system, limits, tmp_path, monkeypatch
):
    mount = tmp_path / "groups"
    for name, limit in limits.items():
        (mount / name).parent.mkdir(parents=True, exist_ok=True)
        (mount / name).write_text(f"{limit}\n")
    (tmp_path / "cgroup").write_text(f"{membership}\n")
    (tmp_path / "mountinfo").write_text(
        "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
        f"2 1 0:3 {top} {mount} rw shared:4 - {system} none rw\n"
    )
    monkeypatch.setattr(memory, "_OWN_PROCESS", tmp_path)
    assert memory.installed_bytes.__wrapped__() == 5000


def test_a_system_without_control_groups_has_its_physical_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "_OWN_PROCESS", tmp_path)
    assert memory.installed_bytes.__wrapped__() > 1e8
