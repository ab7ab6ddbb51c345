#!/bin/bash
# Applies the cluster example against moto, in a network namespace that has nothing but loopback.
# Prints what moto then holds. The arguments are the Python that has moto, and Terraform's command.
set -euo pipefail
python=$1
shift
# Brings loopback up (0x8914 is SIOCSIFFLAGS), since the host need not have `ip`.
"$python" -c 'import fcntl, socket, struct; fcntl.ioctl(socket.socket(), 0x8914, struct.pack("16sH22x", b"lo", 1))'
export AWS_ENDPOINT_URL=http://127.0.0.1:5000 AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test
export AWS_REGION=eu-west-3 AWS_DEFAULT_REGION=eu-west-3 AWS_EC2_METADATA_DISABLED=true
MOTO_IAM_LOAD_MANAGED_POLICIES=false "$python" -m moto.server -H 127.0.0.1 -p 5000 &>moto.log &
trap 'kill $!' EXIT
until (: </dev/tcp/127.0.0.1/5000) 2>/dev/null; do
    kill -0 $! 2>/dev/null || { cat moto.log >&2 && exit 1; }
    sleep 0.5
done

"$python" - >terraform.tfvars.json <<'END'
import boto3, json
ec2 = boto3.client("ec2")
subnets = [it["SubnetId"] for it in ec2.describe_subnets()["Subnets"]]
print(json.dumps({"ami": ec2.describe_images()["Images"][0]["ImageId"], "subnet_ids": subnets, "secrets": "secrets"}))
END
"$@" init >&2
"$@" apply -auto-approve >&2

# A control plane has refreshed the token, which the next run must leave alone.
"$python" -c 'import boto3
boto3.client("ssm").put_parameter(Name="/clusters/prod/token", Value="refreshed", Type="SecureString", Overwrite=True)'
"$@" apply -auto-approve -target aws_ssm_parameter.secret >&2

"$python" - <<'END'
import boto3, json
ec2, iam, ssm = map(boto3.client, ["ec2", "iam", "ssm"])
machines = [it["InstanceId"] for group in ec2.describe_instances()["Reservations"] for it in group["Instances"]]
parameters = ssm.get_parameters_by_path(Path="/clusters/prod", Recursive=True, WithDecryption=True)["Parameters"]
print(json.dumps({
    "userData": [ec2.describe_instance_attribute(InstanceId=it, Attribute="userData")["UserData"]["Value"] for it in machines],
    "parameters": {it["Name"]: it["Value"] for it in parameters},
    "worker": iam.get_role_policy(RoleName="prod-worker", PolicyName="secrets")["PolicyDocument"]["Statement"],
}))
END
